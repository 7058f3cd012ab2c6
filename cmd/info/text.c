/* Lays the facts out for a person. */
#include <inttypes.h>
#include <math.h>

#include "cmd/cli/summary.h"
#include "cmd/info/facts.h"
#include "formats/base/json.h"
#include "formats/base/text.h"

enum {
    MOST_ROWS = 10,
    MOST_FOUND_FILES = 4,
    WIDEST_BUILD_ID = 40,
};

struct page {
    struct sink *out;
    bool is_whole;
};

static bool has(const cJSON *object, const char *key)
{
    return cJSON_HasObjectItem(object, key);
}

static bool is(const cJSON *object, const char *key, const char *value)
{
    return strcmp(json_text(object, key), value) == 0;
}

/* Exact counts are held as digits. 0 if it is not there. */
static uint64_t count_at(const cJSON *object, const char *key)
{
    return strtoull(json_text(object, key), NULL, 10);
}

static double number_at(const cJSON *object, const char *key)
{
    const cJSON *field = json_item(object, key);
    return cJSON_IsNumber(field) ? field->valuedouble : strtod(json_text(object, key), NULL);
}

/* Starts a line, and returns the sink for the rest of it. */
static struct sink *labelled(struct page *page, const char *label)
{
    sink_format(page->out, "  %-13s ", label);
    return page->out;
}

static void write_field(struct page *page, const char *label, const cJSON *object, const char *key)
{
    if (has(object, key))
        sink_format(labelled(page, label), "%s\n", json_text(object, key));
}

static void write_title(struct page *page, const cJSON *file, const char *kind)
{
    uint64_t bytes = count_at(file, "bytes");
    sink_format(page->out, "%s%s: %s, ", sink_size(page->out) ? "\n" : "", json_text(file, "path"), kind);
    if (bytes >= 1000000)
        sink_format(page->out, "%.1f MB\n", (double)bytes / 1e6);
    else
        sink_format(page->out, "%" PRIu64 " %s\n", bytes, text_plural(bytes, "byte", "bytes"));
}

/* Counts a row, and says whether it is still shown. */
static bool admits(const struct page *page, unsigned *rows, unsigned most)
{
    return ++*rows <= most || page->is_whole;
}

static void write_rest(struct page *page, unsigned rows, unsigned most, const char *indent, const char *what)
{
    if (rows > most && !page->is_whole)
        sink_format(page->out, "%sand %u more%s, which -v shows\n", indent, rows - most, what);
}

static void write_event(struct page *page, const cJSON *event)
{
    uint64_t samples = count_at(event, "samples");
    sink_format(labelled(page, "event"), "%s: %" PRIu64 " %s, ", json_text(event, "name"), samples,
                text_plural(samples, "sample", "samples"));
    if (has(event, "frequency"))
        sink_format(page->out, "%s Hz, ", json_text(event, "frequency"));
    else
        sink_format(page->out, "period %s, ", json_text(event, "period"));
    if (is(event, "stacks", "dwarf"))
        sink_format(page->out, "DWARF stacks from copies of %s bytes\n",
                    json_text(event, "stack_copy_bytes"));
    else if (is(event, "stacks", "none"))
        sink_text(page->out, "no stacks\n");
    else
        sink_format(page->out, "%s stacks\n",
                    is(event, "stacks", "lbr")  ? "LBR"
                    : is(event, "stacks", "fp") ? "frame-pointer"
                                                : "unwound");
}

static void write_time(struct page *page, const cJSON *process, const char *key)
{
    double seconds = number_at(process, key);
    if (has(process, key))
        sink_format(page->out, " %8.3f", fabs(seconds) < 0.0005 ? 0 : seconds); /* never -0.000 */
    else
        sink_format(page->out, " %8s", "-");
}

static void write_process(struct page *page, const cJSON *process)
{
    sink_format(page->out, "  %8.0f  %-15s %7s %8s", number_at(process, "pid"), json_text(process, "name"),
                json_text(process, "threads"), json_text(process, "samples"));
    write_time(page, process, "start_s");
    write_time(page, process, "end_s");
    if (has(process, "parent_pid"))
        sink_format(page->out, "  fork of %.0f", number_at(process, "parent_pid"));
    else
        sink_format(page->out, "  %s", json_text(process, "started"));
    if (has(process, "jitdump"))
        sink_format(page->out, ", with %s", json_text(process, "jitdump"));
    if (has(process, "map"))
        sink_format(page->out, "%s %s", has(process, "jitdump") ? " and" : ", with",
                    json_text(process, "map"));
    sink_character(page->out, '\n');
}

static void write_processes(struct page *page, const cJSON *recording)
{
    if (json_first(recording, "processes"))
        sink_format(page->out, "\n  %8s  %-15s %7s %8s %8s %8s  %s\n", "pid", "process", "threads", "samples",
                    "from (s)", "to (s)", "started");
    unsigned rows = 0;
    for (const cJSON *process = json_first(recording, "processes"); process; process = process->next) {
        if (admits(page, &rows, MOST_ROWS))
            write_process(page, process);
    }
    write_rest(page, rows, MOST_ROWS, "  ", "");
}

/* Those that need attention come first, so that a cut list shows them. */
static void write_modules(struct page *page, const cJSON *recording)
{
    static const char *const statuses[] = {"different", "missing", "unverified", "found", "unneeded"};
    sink_format(page->out, "\n  %-10s  %-*s  %s\n", "file here", WIDEST_BUILD_ID, "recorded build id",
                "module");
    unsigned rows = 0;
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        for (const cJSON *module = json_first(recording, "modules"); module; module = module->next) {
            if (is(module, "status", statuses[i]) && admits(page, &rows, MOST_ROWS))
                sink_format(page->out, "  %-10s  %-*s  %s\n", statuses[i], WIDEST_BUILD_ID,
                            has(module, "build_id") ? json_text(module, "build_id") : "-",
                            json_text(module, "path"));
        }
    }
    write_rest(page, rows, MOST_ROWS, "  ", "");
}

static void write_conversion(struct page *page, const cJSON *conversion)
{
    bool knows_cuts =
        summary_knows_cuts(count_at(conversion, "unjudged_stacks"), count_at(conversion, "samples"));
    bool shows_cuts = knows_cuts || count_at(conversion, "truncated_stacks");
    sink_format(labelled(page, "frames"),
                "%s of %s in user space have names; stacks cut short: %s%s; innermost with names: %s of %s\n",
                json_text(conversion, "resolved_frames"), json_text(conversion, "frames"),
                shows_cuts && !knows_cuts ? "at least " : "",
                shows_cuts ? json_text(conversion, "truncated_stacks") : "not known",
                json_text(conversion, "resolved_innermost_frames"),
                json_text(conversion, "innermost_frames"));
}

static void write_recording(struct page *page, const cJSON *recording)
{
    bool is_capture = has(recording, "firefox_format");
    write_title(page, recording, is_capture ? "Firefox profile" : "perf recording");
    write_field(page, "host", recording, "host");
    write_field(page, "kernel", recording, "kernel");
    write_field(page, "architecture", recording, "architecture");
    write_field(page, "processor", recording, "processor");
    write_field(page, "perf version", recording, "perf_version");
    write_field(page, "command", recording, "command");
    if (is_capture)
        sink_format(labelled(page, "format"), "%.0f\n", number_at(recording, "firefox_format"));
    else
        sink_format(labelled(page, "clock"), "%s\n",
                    is(recording, "clock", "perf") ? "perf's own (no -k)" : json_text(recording, "clock"));
    if (has(recording, "duration_s"))
        sink_format(labelled(page, "duration"), "%.3f s\n", number_at(recording, "duration_s"));
    for (const cJSON *event = json_first(recording, "events"); event; event = event->next)
        write_event(page, event);
    const cJSON *conversion = json_item(recording, "conversion");
    if (count_at(conversion, "samples"))
        write_conversion(page, conversion);
    write_processes(page, recording);
    write_modules(page, recording);
}

static void write_dump_clock(struct page *page, const cJSON *dump)
{
    uint64_t first = count_at(dump, "first_time");
    uint64_t span = count_at(dump, "last_time") - first;
    if (is(dump, "apparent_clock", "none")) {
        sink_text(labelled(page, "clock"), "no times\n");
    } else if (is(dump, "apparent_clock", "ticks")) {
        sink_text(labelled(page, "clock"), "processor ticks, by the header's flag\n");
        sink_format(labelled(page, "time span"), "%" PRIu64 " ticks, from %" PRIu64 "\n", span, first);
    } else {
        sink_format(labelled(page, "clock"), "looks like %s\n", json_text(dump, "apparent_clock"));
        sink_format(labelled(page, "time span"), "%.6f s, from %.6f\n", (double)span / 1e9,
                    (double)first / 1e9);
    }
}

/* The counters of an object that are not 0, by their own names. */
static void write_counters(struct page *page, const char *label, const cJSON *file, const char *key)
{
    const char *separator = "";
    labelled(page, label);
    for (const cJSON *counter = json_first(file, key); counter; counter = counter->next) {
        if (!counter->valuestring || strcmp(counter->valuestring, "0") == 0)
            continue;
        sink_text(page->out, separator);
        for (const char *at = counter->string; *at; at++)
            sink_character(page->out, (char)(*at == '_' ? ' ' : *at));
        sink_format(page->out, ": %s", counter->valuestring);
        separator = ", ";
    }
    sink_text(page->out, *separator ? "\n" : "none\n");
}

static void write_dump(struct page *page, const cJSON *dump)
{
    if (count_at(dump, "bytes") == 0) {
        sink_text(labelled(page, "damage"), "the file is empty\n");
        return;
    }
    write_field(page, "byte order", dump, "byte_order");
    if (count_at(dump, "loads"))
        write_field(page, "layout", dump, "layout");
    write_dump_clock(page, dump);
    write_counters(page, "records", dump, "record_counts");
    sink_text(labelled(page, "addresses"), cJSON_IsTrue(json_item(dump, "reuses_addresses"))
                                               ? "reused, so time decides the name\n"
                                               : "never reused\n");
    write_counters(page, "damage", dump, "damage");
}

static void write_map(struct page *page, const cJSON *map)
{
    write_field(page, "entries", map, "loads");
    sink_format(labelled(page, "skipped lines"), "%s%s%s\n", json_text(map, "skipped_lines"),
                has(map, "first_skipped_line") ? ", from line " : "", json_text(map, "first_skipped_line"));
    if (cJSON_IsTrue(json_item(map, "unterminated")))
        sink_text(labelled(page, "last line"), "has no end\n");
    write_field(page, "overlaps", map, "overlaps");
}

static void write_match(struct page *page, const cJSON *file)
{
    if (has(file, "refusal")) {
        sink_format(labelled(page, "refused"), "for %s: %s\n", json_text(file, "recording"),
                    json_text(file, "refusal"));
        return;
    }
    sink_format(labelled(page, "belongs to"), "%s, pid %.0f in %s", json_text(file, "process"),
                number_at(file, "pid"), json_text(file, "recording"));
    if (number_at(file, "own_pid") != 0 && number_at(file, "own_pid") != number_at(file, "pid"))
        sink_format(page->out, ", which knew itself as %.0f", number_at(file, "own_pid"));
    sink_character(page->out, '\n');
    if (has(file, "tick_ns"))
        sink_format(labelled(page, "tick rate"), "%.1f MHz (basis: %s)\n", 1e3 / number_at(file, "tick_ns"),
                    json_text(file, "tick_basis"));
    if (has(file, "clock_basis"))
        sink_format(labelled(page, "clock offset"), "%+.6f s (basis: %s)\n",
                    number_at(file, "clock_offset_ns") / 1e9, json_text(file, "clock_basis"));
}

static void write_jit_file(struct page *page, const cJSON *file)
{
    bool is_dump = is(file, "kind", "jitdump");
    write_title(page, file, is_dump ? "jitdump" : "perf map");
    if (number_at(file, "own_pid") != 0)
        sink_format(labelled(page, "pid"), "%.0f\n", number_at(file, "own_pid"));
    else
        sink_text(labelled(page, "pid"), "not known\n");
    if (is_dump)
        write_dump(page, file);
    else
        write_map(page, file);
    if (has(file, "recording"))
        write_match(page, file);
}

static void write_bundle(struct page *page, const cJSON *bundle)
{
    sink_format(labelled(page, "bundle"), "version %" PRIu64 ", by %s\n", count_at(bundle, "version"),
                json_text(bundle, "writer"));
    for (const cJSON *member = json_first(bundle, "members"); member; member = member->next)
        sink_format(labelled(page, "holds"), "%s, %" PRIu64 " bytes\n", json_text(member, "name"),
                    count_at(member, "bytes"));
}

void facts_write_text(const cJSON *facts, bool is_whole, struct sink *out)
{
    struct page page = {out, is_whole};
    for (const cJSON *recording = json_first(facts, "recordings"); recording; recording = recording->next) {
        write_recording(&page, recording);
        if (has(recording, "bundle"))
            write_bundle(&page, json_item(recording, "bundle"));
    }
    unsigned found = 0;
    for (const cJSON *file = json_first(facts, "jit"); file; file = file->next) {
        if (cJSON_IsTrue(json_item(file, "named")) || admits(&page, &found, MOST_FOUND_FILES))
            write_jit_file(&page, file);
    }
    write_rest(&page, found, MOST_FOUND_FILES, "\n", " of the dumps and maps that were found");
}
