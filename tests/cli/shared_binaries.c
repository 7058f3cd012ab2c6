/* One binary at several paths is loaded once, and copies that differ keep their own names. */
#include "tests/cli/cli.h"

#include <sys/resource.h>

static const char *const folders[] = {"a", "b", "c", "d"};

/* Each of the four folders has an `app`, which a process of the folder's name runs for one sample. */
static void write_copies(const char *build)
{
    struct recording *recording = recording_new();
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        succeed("mkdir %s", folders[i]);
        struct specimen app = specimen_install(build, text("%s/app", folders[i]), SPECIMEN_BASE);
        recording->pid = recording->tid = FIRST_PID + (int)i;
        add_exec(recording, folders[i]);
        add_specimen(recording, &app);
        add_sample(recording, UNDER_MAIN(app, app.private));
    }
    recording_write(recording, "perf.data");
}

static void expect_shared(const char *input, int count)
{
    expect_lines(output_of("jd2ff -v %s 2>&1 | grep -c 'app: already loaded' || true", input),
                 text("%d\n", count));
}

static const char *folders_with(const char *input, const char *function)
{
    return output_of("jd2fold -q %s | grep %s | cut -c1 | sort | tr -d '\\n'", input, function);
}

TEST(links_and_copies_are_loaded_once)
{
    write_copies("pie");
    succeed("ln -f a/app b/app && ln -sf ../a/app c/app");
    expect_shared("perf.data", 3);
    ck_assert_str_eq(folders_with("perf.data", "specimen_private"), "abcd");
    succeed("jd2ff -j1 -o one.json && jd2ff -j4 -o four.json && cmp one.json four.json");
}

TEST(each_path_gets_its_own_verdict)
{
    write_copies("pie");
    specimen_install("fixed", "c/app", SPECIMEN_BASE);
    succeed("rm d/app; jd2fold --report report.json");
    expect_warnings("binary-missing build-id-mismatch");
    ck_assert_str_eq(folders_with("perf.data", "specimen_private"), "ab");
}

TEST(a_stripped_or_edited_copy_keeps_its_own_names)
{
    write_copies("pie");
    succeed("strip b/app && sed -i s/specimen_private/specimen_renamed/g d/app && jdpack -o bundle.tar.gz");
    for (int is_packed = 0; is_packed < 2; is_packed++) {
        const char *input = is_packed ? "bundle.tar.gz" : "perf.data";
        ck_assert_str_eq(folders_with(input, "specimen_private"), "ac");
        ck_assert_str_eq(folders_with(input, "specimen_renamed"), "d");
    }
}

TEST(a_debug_file_serves_only_the_links_that_it_is_beside)
{
    write_copies("pie");
    succeed("cd b && objcopy --only-keep-debug app app.debug && strip app && "
            "objcopy --add-gnu-debuglink=app.debug app && cp app.debug ../d && "
            "for folder in a c d; do ln -f app ../$folder/app; done");
    ck_assert_str_eq(folders_with("perf.data", "specimen_private"), "bd");
    expect_shared("perf.data", 2);
}

/* The padding takes no memory unless the copies are compared. */
TEST(copies_with_split_dwarf_are_not_read_whole)
{
    const long padding_kilobytes = 96L * 1024;
    write_copies("pie");
    write_text("app.c", "int main(void) { return 0; }\n");
    succeed("id=$(readelf -n a/app | sed -n 's/.*Build ID: //p') && cc -g -gsplit-dwarf -c app.c && "
            "cc app.o -Wl,--build-id=0x$id -o app && "
            "for copy in ?/app; do cp app $copy && truncate -s +%ldK $copy; done",
            padding_kilobytes);
    expect_lines(output_of("jd2fold -v 2>&1 | grep -c '/app: used'"), "4\n");
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    ck_assert_int_lt(usage.ru_maxrss, 2 * padding_kilobytes);
}
