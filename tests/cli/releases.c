/* The two promises, checked against each folder of testdata/releases. CONTRIBUTING.md describes its files. */
#include "tests/cli/cli.h"

#include <glob.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "libsym/report/warnings.h"

static const char *file_of(const char *release, const char *name)
{
    return text("%s/%s", release, name);
}

/* Runs `check` in a new folder with the release's inputs, for each release. */
static void check_releases(void (*check)(const char *release))
{
    glob_t found;
    ck_assert_int_eq(glob(source_path("testdata/releases/*/commit"), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *release = dirname(text("%s", found.gl_pathv[i]));
        scratch_enter();
        succeed("sh '%s/setup'", release);
        check(release);
    }
    globfree(&found);
}

/* Takes a line, and leaves its first word in `word`. NULL at the end. */
static const char *next_line(char **rest, const char **word)
{
    char *line = strsep(rest, "\n");
    if (!line || !*line)
        return NULL;
    *word = strsep(&line, " ");
    return line ? line : "";
}

static char *read_list(const char *path)
{
    char *list = read_file(path, NULL);
    ck_assert_msg(*list, "%s is empty", path);
    return list;
}

static void check_stored_files(const char *release)
{
    const char *stacks = read_list(file_of(release, "stacks"));
    expect_contains(stacks, "app;_start;work;inlined;spin ");
    expect_contains(stacks, "app;_start;work;py::dumped:job.py ");
    expect_contains(stacks, "app;_start;work;mapped ");
    succeed("rm app perf.data jit-7.dump perf-7.map");
    expect_lines(output_of("jd2fold --strict bundle.tar.gz"), stacks);
    expect_lines(output_of("jd2fold --strict bundle.tar.zst"), stacks);
    expect_lines(output_of("jdpack --strict bundle.tar.gz -o again.tar && jd2fold --strict again.tar"),
                 stacks);
    expect_lines(output_of("jd2fold --strict profile.json.gz"),
                 read_list(file_of(release, "profile-stacks")));

    const char *stored = firefox_stacks(firefox_read("profile.json.gz"));
    succeed("jd2ff --strict profile.json.gz -o from-profile.json && jd2ff --strict bundle.tar.gz -o "
            "from-bundle.json");
    expect_lines(firefox_stacks(firefox_read("from-profile.json")), stored);
    expect_lines(firefox_stacks(firefox_read("from-bundle.json")), stored);
}

TEST(stored_bundles_and_profiles_open_whole)
{
    check_releases(check_stored_files);
}

static void settings_checks(const char *release)
{
    char *rest = text("%s", output_of("cat '%s'/options/*", release));
    const char *status;
    for (const char *command; (command = next_line(&rest, &status));)
        run_expecting((int)strtol(status, NULL, 10), "%s", command);
}

TEST(released_options_give_the_released_exit_status)
{
    check_releases(settings_checks);
}

/* These are sentences for people, and may be worded anew. */
static bool is_prose(const char *key)
{
    static const char *const keys[] = {"message", "error", "problem", "refusal"};
    for (size_t i = 0; key && i < COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i]) == 0)
            return true;
    }
    return false;
}

static const char *type_of(const cJSON *value)
{
    if (cJSON_IsObject(value) || cJSON_IsArray(value))
        return cJSON_IsObject(value) ? "object" : "array";
    if (cJSON_IsString(value) || cJSON_IsNumber(value))
        return cJSON_IsString(value) ? "string" : "number";
    return cJSON_IsBool(value) ? "boolean" : "nothing";
}

/* Says what `now` lacks of `released`, or returns NULL. Objects may gain keys, and arrays elements. */
static const char *find_loss(const cJSON *released, const cJSON *now, const char *path)
{
    if (strcmp(type_of(released), type_of(now)) != 0)
        return text("%s was %s and is %s", path, type_of(released), type_of(now));
    if (!cJSON_IsObject(released) && !cJSON_IsArray(released))
        return is_prose(released->string) || cJSON_Compare(released, now, true)
                   ? NULL
                   : text("%s has another value", path);
    const char *loss = NULL;
    const cJSON *candidate = now->child;
    for (const cJSON *item = released->child; item && !loss; item = item->next) {
        if (item->string) {
            loss = find_loss(item, cJSON_GetObjectItemCaseSensitive(now, item->string),
                             text("%s.%s", path, item->string));
            continue;
        }
        loss = find_loss(item, candidate, text("%s[]", path));
        for (; candidate && loss; candidate = candidate->next) {
            if (candidate->next && !find_loss(item, candidate->next, path))
                loss = NULL;
        }
        candidate = candidate ? candidate->next : NULL;
    }
    return loss;
}

static const char *list_fields(const cJSON *value, const char *path)
{
    if (!cJSON_IsObject(value) && !cJSON_IsArray(value))
        return text("%s %s\n", path, type_of(value));
    const char *fields = "";
    for (const cJSON *item = value->child; item; item = item->next)
        fields =
            text("%s%s", fields,
                 list_fields(item, item->string ? text("%s.%s", path, item->string) : text("%s[]", path)));
    return fields;
}

static void check_reports(const char *release)
{
    const char *fields = "\n";
    const char *name;
    char *rest = read_list(file_of(release, "reports/commands"));
    for (const char *command; (command = next_line(&rest, &name));) {
        write_text("now.json", run("%s", command).output);
        const cJSON *now = json_read("now.json");
        const char *loss = find_loss(json_read(text("%s/reports/%s.json", release, name)), now, name);
        ck_assert_msg(!loss, "`%s`: %s", command, loss);
        fields = text("%s%s", fields, list_fields(now, name));
    }
    rest = read_list(file_of(release, "fields"));
    for (const char *type; (type = next_line(&rest, &name));)
        expect_contains(fields, text("\n%s %s\n", name, type));
}

TEST(released_report_fields_keep_their_types_and_values)
{
    check_releases(check_reports);
}

static void check_warnings(const char *release)
{
    const char *name;
    for (char *rest = read_list(file_of(release, "warnings")); next_line(&rest, &name);) {
        enum warning_code code;
        ck_assert_msg(warning_from_name(name, &code), "%s is no longer known", name);
        ck_assert_str_eq(warning_name(code), name);
        succeed("jd2fold --strict --allow %s bundle.tar.gz", name);
    }
}

TEST(released_warning_codes_are_known)
{
    check_releases(check_warnings);
}

static void check_library(const char *release)
{
    const char *library = build_path("lib/libsym.so." JD2FF_VERSION);
    const char *exports = output_of("nm -D --defined-only '%s' | tr -s @", library);
    const char *word;
    char *rest = read_list(file_of(release, "exports"));
    for (const char *node; (node = next_line(&rest, &word));)
        expect_contains(exports, text(" T %s@%s\n", word, node));

    rest = read_list(file_of(release, "soname"));
    ck_assert(next_line(&rest, &word) && symlink(library, word) == 0);
    char *answers = read_list(file_of(release, "client.txt"));
    const char *address = strsep(&answers, "\n");
    const char *client = build_path(text("tests/client-%s", strrchr(release, '/') + 1));
    ck_assert_str_eq(output_of("LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH '%s.shared' %s", client, address),
                     answers);
    ck_assert_str_eq(output_of("'%s.static' %s", client, address), answers);
}

TEST(programs_written_for_a_released_header_still_run)
{
    check_releases(check_library);
}
