/* Dumps and maps among the inputs are offered to every capture, and binaries are loaded once for all. */
#include "cmd/cli/steps.h"
#include "formats/base/json.h"
#include "formats/base/string_table.h"
#include "formats/base/text.h"
#include "libsym/native/binary_cache.h"

#define OUTPUT_SUFFIX ".json.gz"

const struct option_spec each_options[] = {
    {"each", 0, NULL, "convert each of several inputs", option_set_flag, offsetof(struct settings, is_each)},
    {"out-dir", 0, "DIR", "where --each writes NAME" OUTPUT_SUFFIX, option_set_text,
     offsetof(struct settings, output_folder)},
    {0},
};

struct item {
    const char *path;
    input_list inputs; /* a bundle gives several */
    bool is_capture;
    const char *error; /* or NULL */
};

struct batch {
    struct run *run;
    struct arena arena;
    VECTOR(struct item) items;
    struct string_table names; /* of the outputs so far */
    cJSON *report;
    uint32_t converted;
    uint32_t failed;
    uint32_t failed_gates;
};

int each_check_usage(const struct settings *settings, struct error *err)
{
    if (settings->is_each && settings->output)
        return error_usage(err, "--each writes to --out-dir, and takes no -o");
    if (settings->is_each && (!settings->output_folder || settings->paths.count == 0))
        return error_usage(err, "--each needs the captures, and --out-dir DIR");
    return settings->output_folder && !settings->is_each ? error_usage(err, "--out-dir goes with --each") : 0;
}

static int make_folders(const char *path, struct arena *arena, struct error *err)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char *folder = arena_copy(arena, bytes_of(path, (size_t)(end - path)));
        if (!folder || (mkdir(folder, 0777) && errno != EEXIST))
            return error_system(err, "%s: cannot make the folder", path);
    }
    return 0;
}

static bool open_item(struct batch *batch, const char *path)
{
    struct item item = {.path = path};
    struct error err;
    if (inputs_add(&item.inputs, path, &err)) {
        item.error = arena_format(&batch->arena, "%s", err.message);
        item.is_capture = true;
    }
    for (uint32_t i = 0; i < item.inputs.count; i++)
        item.is_capture |= input_has_samples(&item.inputs.items[i]);
    if (vector_push(&batch->items, item))
        return item.inputs.count || item.error;
    inputs_free(&item.inputs);
    return false;
}

/* The file's name without the endings of its formats. */
static const char *stem_of(const char *path, struct arena *arena)
{
    static const char *const endings[] = {"/", ".gz", ".zst", ".tar", ".json", ".data"};
    char *stem = arena_format(arena, "%s", strcmp(path, "-") == 0 ? "stdin" : path);
    for (size_t i = 0; stem && i < COUNT_OF(endings); i++) {
        if (text_ends_with(stem, endings[i]))
            stem[strlen(stem) - strlen(endings[i])] = '\0';
    }
    return stem ? text_base_name(stem) : "";
}

static const char *folder_name_of(const char *path, struct arena *arena)
{
    const char *folder = arena_copy(arena, bytes_of(path, (size_t)(text_base_name(path) - path)));
    return folder && folder[strspn(folder, "./")] ? stem_of(folder, arena) : "";
}

/* Captures with one name, such as a/perf.data and b/perf.data, are told apart by their folders, and
 * failing that by a number. */
static const char *name_output(struct batch *batch, const struct item *item)
{
    struct arena *arena = &batch->arena;
    const char *stem = stem_of(item->path, arena);
    const char *prefix = "";
    for (uint32_t i = 0; !*prefix && i < batch->items.count; i++) {
        const struct item *other = &batch->items.items[i];
        struct arena scratch = {0};
        if (other != item && other->is_capture && strcmp(stem_of(other->path, &scratch), stem) == 0)
            prefix = folder_name_of(item->path, arena);
        arena_free(&scratch);
    }
    const char *base = arena_format(arena, "%s/%s%s%s", batch->run->settings.output_folder, prefix,
                                    *prefix ? "-" : "", stem);
    const char *name = base;
    for (uint32_t number = 2; name; number++) {
        uint32_t known = string_count(&batch->names);
        if (string_intern_text(&batch->names, name) >= known || batch->names.out_of_memory)
            return arena_format(arena, "%s" OUTPUT_SUFFIX, name);
        name = arena_format(arena, "%s-%u", base, number);
    }
    return NULL;
}

/* The run borrows the inputs. Those of the other captures are only kept from being overwritten. */
static bool lend_inputs(struct batch *batch, const struct item *capture)
{
    struct run *run = batch->run;
    run->inputs.count = 0;
    for (uint32_t i = 0; i < batch->items.count; i++) {
        const struct item *item = &batch->items.items[i];
        struct stat status;
        if (stat(item->path, &status) == 0)
            report_add_found_file(&run->report, &status);
        for (uint32_t j = 0; (item == capture || !item->is_capture) && j < item->inputs.count; j++) {
            if (!vector_push(&run->inputs, item->inputs.items[j]))
                return false;
        }
    }
    return true;
}

static int convert_item(struct batch *batch, const struct item *item, struct error *err)
{
    struct run *run = batch->run;
    if (item->error)
        return error_set(err, "%s", item->error);
    run->settings.output = name_output(batch, item);
    if (!run->settings.output || !lend_inputs(batch, item))
        return error_memory(err);
    if (run->settings.report && output_paths_collide(run->settings.report, run->settings.output))
        return error_set(err, "%s: is where the report goes too", run->settings.output);
    return run_write_output(run, err);
}

static void process_item(struct batch *batch, const struct item *item)
{
    struct run *run = batch->run;
    struct error err;
    cJSON *entry;
    if (convert_item(batch, item, &err)) {
        console_say(&run->console, TONE_ERROR, "%s", err.message);
        batch->failed++;
        entry = cJSON_CreateObject();
        json_add_text(entry, "error", err.message);
    } else {
        console_say(&run->console, TONE_PLAIN, "%s:", item->path);
        summary_print(run);
        if (!summary_check_gates(run)) {
            console_say(&run->console, TONE_ERROR, "%s failed a check", item->path);
            batch->failed_gates++;
        }
        batch->converted++;
        entry = summary_json(&run->report);
        json_add_text(entry, "output", run->settings.output);
    }
    json_add_text(entry, "input", item->path);
    summary_add_capture(batch->report, entry);
    output_file_close(&run->output);
    struct observer observer = run->report.observer;
    report_free(&run->report);
    run->report = (struct report){.observer = observer};
}

static int process_items(struct batch *batch, struct error *err)
{
    struct run *run = batch->run;
    struct settings *settings = &run->settings;
    for (uint32_t i = 0; i < settings->paths.count; i++) {
        if (!open_item(batch, settings->paths.items[i]))
            return error_memory(err);
    }
    if (make_folders(settings->output_folder, &batch->arena, err) || !lend_inputs(batch, NULL) ||
        run_open_report(run, err))
        return -1;
    for (uint32_t i = 0; i < batch->items.count; i++) {
        if (batch->items.items[i].is_capture)
            process_item(batch, &batch->items.items[i]);
    }
    if (batch->converted + batch->failed == 0)
        return error_set(err, "there is no capture among the inputs");
    console_say(&run->console, TONE_PLAIN, "converted %u of %u captures", batch->converted,
                batch->converted + batch->failed);
    cJSON *report = batch->report;
    batch->report = NULL;
    return run_commit_report(run, report, err);
}

enum exit_status each_run(struct run *run)
{
    struct binary_cache cache = {0};
    struct batch batch = {.run = run, .report = summary_json(&run->report)};
    run->settings.options.native.cache = &cache;
    run->settings.options.jit.are_shared = true;
    struct error err;
    if (process_items(&batch, &err)) {
        console_say(&run->console, TONE_ERROR, "%s", err.message);
        batch.failed++;
    }
    run->settings.options.native.cache = NULL;
    run->settings.output = NULL;
    vector_free(&run->inputs);
    binary_cache_free(&cache);
    for (uint32_t i = 0; i < batch.items.count; i++)
        inputs_free(&batch.items.items[i].inputs);
    vector_free(&batch.items);
    cJSON_Delete(batch.report);
    string_table_free(&batch.names);
    arena_free(&batch.arena);
    if (batch.failed)
        return EXIT_FAILED;
    return batch.failed_gates ? EXIT_GATE_FAILED : EXIT_DONE;
}
