/* Presents a report. */
#include "cmd/cli/summary.h"

#include <inttypes.h>
#include <math.h>

#include "formats/base/json.h"
#include "formats/base/text.h"

enum {
    REPORT_SCHEMA = 1,
    MOST_NOTES_PRINTED = 8,
    /* Any recording has a few stacks that end in code of which nothing is known. */
    UNJUDGED_PERCENT_TOLERATED = 1,
};

static double resolved_percent(const struct report *report)
{
    return report->frames ? text_percent(report->resolved_frames, report->frames) : 100;
}

/* Rounds so that 100% means all and 0% means none. */
static double shown_percent(double percent)
{
    if (percent > 0 && percent < 100)
        return fmin(fmax(percent, 0.1), 99.9);
    return percent;
}

bool summary_knows_cuts(uint64_t unjudged_stacks, uint64_t samples)
{
    return text_percent(unjudged_stacks, samples) <= UNJUDGED_PERCENT_TOLERATED;
}

static const char *describe_names(struct report *report)
{
    return report_format(report, ", %.1f%% of user-space frames named",
                         shown_percent(resolved_percent(report)));
}

static const char *describe_cuts(struct report *report)
{
    bool is_known = summary_knows_cuts(report->unjudged_stacks, report->samples);
    if (!is_known && report->truncated_stacks == 0)
        return "";
    return report_format(report, ", %s%.1f%% of stacks cut short", is_known ? "" : "at least ",
                         shown_percent(text_percent(report->truncated_stacks, report->samples)));
}

static const char *describe_innermost_frames(struct report *report)
{
    if (report->innermost_frames == 0)
        return "";
    return report_format(
        report, ", %.1f%% of samples have a named innermost user frame",
        shown_percent(text_percent(report->resolved_innermost_frames, report->innermost_frames)));
}

static const char *describe_samples(struct run *run)
{
    struct report *report = &run->report;
    return report_format(report, "%" PRIu64 " %s%s%s%s", report->samples,
                         text_plural(report->samples, "sample", "samples"),
                         run->names_nothing ? "" : describe_names(report), describe_cuts(report),
                         describe_innermost_frames(report));
}

static bool add_fact(struct profile *profile, const char *label, const char *text)
{
    struct profile_fact fact = {profile_string(profile, label), profile_string(profile, text)};
    return vector_push(&profile->facts, fact) && !profile->strings.out_of_memory;
}

int summary_add_to_profile(struct run *run, struct profile *profile, struct error *err)
{
    struct report *report = &run->report;
    profile->lost_records = report->lost_records;
    profile->unjudged_stacks = report->unjudged_stacks;
    bool ok = add_fact(profile, "Summary", describe_samples(run));
    for (enum warning_code code = 0; ok && code < WARNING_COUNT; code++) {
        const char *message = report_warning_message(report, code);
        ok = !message || add_fact(profile, report_format(report, "Warning %s", warning_name(code)), message);
    }
    return ok ? 0 : error_memory(err);
}

void summary_print(struct run *run)
{
    struct report *report = &run->report;
    struct console *console = &run->console;
    for (uint32_t i = 0; i < report->notes.count && (i < MOST_NOTES_PRINTED || run->settings.is_verbose); i++)
        console_say(console, TONE_PLAIN, "%s", report->notes.items[i]);
    if (report->notes.count > MOST_NOTES_PRINTED && !run->settings.is_verbose)
        console_say(console, TONE_PLAIN, "and %u more such notes, which -v shows",
                    report->notes.count - MOST_NOTES_PRINTED);
    for (enum warning_code code = 0; code < WARNING_COUNT && !report->observer.warn; code++) {
        const char *message = report_warning_message(report, code);
        if (message)
            console_say(console, TONE_WARNING, "[%s] %s", warning_name(code), message);
    }
    if (report->samples)
        console_say(console, TONE_PLAIN, "%s", describe_samples(run));
    if (run->output.target[0])
        console_say(console, TONE_PLAIN, "wrote %s", run->settings.output);
}

static void add_jit_file(struct report *report, cJSON *list, const struct report_jit_file *file)
{
    cJSON *entry = json_append_object(list);
    json_add_text(entry, "path", file->path);
    cJSON_AddStringToObject(entry, "kind", file->is_dump ? "jitdump" : "map");
    cJSON_AddNumberToObject(entry, "pid", file->pid);
    cJSON_AddStringToObject(entry, "layout", jit_layout_name(file->layout));
    json_add_count(entry, "loads", file->loads);
    cJSON_AddStringToObject(entry, "clock_offset_ns", report_format(report, "%" PRId64, file->clock_offset));
    if (file->clock_basis)
        cJSON_AddStringToObject(entry, "clock_basis", file->clock_basis);
}

static void add_figures(const struct report *report, cJSON *root)
{
    cJSON *events = cJSON_AddArrayToObject(root, "events");
    for (uint32_t i = 0; i < report->events.count; i++) {
        cJSON *event = json_append_object(events);
        json_add_text(event, "name", report->events.items[i].name);
        json_add_count(event, "samples", report->events.items[i].samples);
    }
    json_add_count(root, "samples", report->samples);
    json_add_count(root, "lost", report->lost_records);
    json_add_count(root, "throttled", report->throttles);
    cJSON *frames = cJSON_AddObjectToObject(root, "frames");
    json_add_count(frames, "total", report->frames);
    json_add_count(frames, "resolved", report->resolved_frames);
    cJSON *innermost = cJSON_AddObjectToObject(root, "innermost_frames");
    json_add_count(innermost, "total", report->innermost_frames);
    json_add_count(innermost, "resolved", report->resolved_innermost_frames);
    cJSON *stacks = cJSON_AddObjectToObject(root, "stacks");
    json_add_count(stacks, "total", report->samples);
    json_add_count(stacks, "truncated", report->truncated_stacks);
    json_add_count(stacks, "unjudged", report->unjudged_stacks);
    json_add_count(stacks, "derived", report->derived_stacks);
}

cJSON *summary_json(struct report *report)
{
    cJSON *root = cJSON_CreateObject();
    cJSON_AddNumberToObject(root, "schema", REPORT_SCHEMA);
    add_figures(report, root);
    cJSON *jit = cJSON_AddArrayToObject(root, "jit");
    for (uint32_t i = 0; i < report->jit_files.count; i++)
        add_jit_file(report, jit, &report->jit_files.items[i]);
    cJSON *notes = cJSON_AddArrayToObject(root, "notes");
    for (uint32_t i = 0; i < report->notes.count; i++)
        json_add_text(json_append_object(notes), "message", report->notes.items[i]);
    cJSON *warnings = cJSON_AddArrayToObject(root, "warnings");
    for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
        const char *message = report_warning_message(report, code);
        if (!message)
            continue;
        cJSON *warning = json_append_object(warnings);
        cJSON_AddStringToObject(warning, "code", warning_name(code));
        json_add_text(warning, "message", message);
    }
    return root;
}

static void add_up(cJSON *total, const cJSON *part)
{
    for (cJSON *sum = total ? total->child : NULL; sum; sum = sum->next) {
        const cJSON *more = cJSON_GetObjectItemCaseSensitive(part, sum->string);
        if (cJSON_IsObject(more)) {
            add_up(sum, more);
        } else if (cJSON_IsArray(more)) {
            for (const cJSON *item = more->child; item; item = item->next)
                cJSON_AddItemToArray(sum, cJSON_Duplicate(item, true));
        } else if (cJSON_IsRaw(more)) {
            json_increase_count(sum, strtoull(more->valuestring, NULL, 10));
        }
    }
}

void summary_add_capture(cJSON *total, cJSON *capture)
{
    add_up(total, capture);
    cJSON *captures = cJSON_GetObjectItemCaseSensitive(total, "captures");
    if (!cJSON_AddItemToArray(captures ? captures : cJSON_AddArrayToObject(total, "captures"), capture))
        cJSON_Delete(capture);
}

bool summary_check_gates(struct run *run)
{
    const struct settings *settings = &run->settings;
    bool passes = resolved_percent(&run->report) >= settings->min_resolved;
    if (!passes)
        console_say(&run->console, TONE_ERROR,
                    "%.2f%% of user-space frames have names, and --min-resolved asks for %g%%",
                    floor(resolved_percent(&run->report) * 100) / 100, settings->min_resolved);
    const char *forbidden = "";
    for (enum warning_code code = 0; settings->is_strict && code < WARNING_COUNT; code++) {
        if (run->report.warnings[code].case_count && !settings->allowed[code]) {
            forbidden =
                report_format(&run->report, "%s%s%s", forbidden, *forbidden ? "," : "", warning_name(code));
            passes = false;
        }
    }
    if (*forbidden)
        console_say(&run->console, TONE_ERROR,
                    "there were warnings under --strict; to accept them, add --allow %s", forbidden);
    return passes;
}
