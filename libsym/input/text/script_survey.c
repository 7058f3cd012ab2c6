/* The one pass over the text. Most of it repeats a few lines, so each is taken apart only when it is new. */
#include <inttypes.h>

#include "formats/base/sort.h"
#include "formats/base/text.h"
#include "libsym/input/text/script.h"

enum {
    NOMINAL_INTERVAL = 1000000,
    RELEASE_STEP = 16 << 20,
};

struct seen_thread {
    int32_t pid;
    int32_t tid;
    uint32_t name;
    uint32_t row; /* in the session */
};

struct survey {
    struct script *script;
    struct perfscript_reader reader;
    location_list frames;
    stack_trail trail;
    VECTOR(struct seen_thread) threads;
    struct index_map thread_by_ids;
    struct index_map event_by_name;
    int32_t owner; /* of the sample in hand, by its frames */
};

/* A frame mostly has the caller that it had last, and comparing with that is quicker than hashing. */
static uint32_t find_line(struct survey *survey, struct bytes text)
{
    struct script *script = survey->script;
    if (survey->frames.count == 0)
        return string_intern(&script->texts, text);
    uint32_t *caller = &script->lines.items[*vector_last(&survey->frames)].last_caller;
    if (!bytes_equal(string_bytes(&script->texts, *caller), text))
        *caller = string_intern(&script->texts, text);
    return *caller;
}

/* Sets `is_sound` to whether all can be read. */
static bool list_frames(struct survey *survey, bool *is_sound)
{
    struct script *script = survey->script;
    survey->frames.count = 0;
    survey->owner = 0;
    for (uint32_t i = 0; i < survey->reader.frames.count; i++) {
        uint32_t row = find_line(survey, survey->reader.frames.items[i]);
        while (script->lines.count <= row) {
            struct script_line line = {0};
            line.is_sound =
                perfscript_read_frame(string_bytes(&script->texts, script->lines.count), &line.frame);
            if (line.is_sound)
                script_classify_line(&line);
            if (!vector_push(&script->lines, line))
                return false;
        }
        const struct script_line *line = &script->lines.items[row];
        *is_sound &= line->is_sound;
        survey->owner = line->owner ? line->owner : survey->owner;
        if (!vector_push(&survey->frames, row))
            return false;
    }
    return !script->texts.out_of_memory;
}

/* Without ids, a thread is known by its name. Without pids, a frame in a map shows its process. */
static uint32_t find_thread(struct survey *survey, uint32_t name)
{
    const struct perfscript_head *head = &survey->reader.head;
    struct seen_thread thread = {.pid = head->has_pid ? head->pid : head->tid, .tid = head->tid};
    uint32_t row =
        index_map_intern(&survey->thread_by_ids, pair_key((uint32_t)thread.pid, (uint32_t)thread.tid),
                         head->has_tid ? 0 : name, &survey->threads, thread);
    if (row == NO_INDEX)
        return row;
    survey->threads.items[row].name = name;
    if (!head->has_pid && survey->owner)
        survey->threads.items[row].pid = survey->owner;
    if (!head->has_tid)
        survey->threads.items[row].tid = (int32_t)(row + 1);
    return row;
}

static uint32_t find_event(struct survey *survey, struct bytes name)
{
    struct profile *profile = survey->script->conversion->profile;
    uint32_t text =
        name.size ? string_intern(&profile->strings, name) : profile_string(profile, SOLE_EVENT_NAME);
    return index_map_intern(&survey->event_by_name, text, 0, &survey->script->events,
                            (struct report_event){.name = profile_text(profile, text)});
}

static bool add_sample(struct survey *survey)
{
    struct script *script = survey->script;
    const struct perfscript_head *head = &survey->reader.head;
    bool is_sound = true;
    if (!list_frames(survey, &is_sound))
        return false;
    if (!is_sound) {
        perfscript_skip(&survey->reader);
        return true;
    }
    struct string_table *strings = &script->conversion->profile->strings;
    struct script_sample sample = {
        .time = head->has_time ? head->time : (uint64_t)(script->samples.count + 1) * NOMINAL_INTERVAL,
        .period = head->period,
        .stack = survey->frames.count ? raw_stacks_add(&script->stacks, &survey->frames, &survey->trail)
                                      : NO_INDEX,
        .thread_name =
            string_intern(strings, head->thread_name.size ? head->thread_name : bytes_of_string("unknown")),
        .event = find_event(survey, head->event),
    };
    sample.thread = find_thread(survey, sample.thread_name);
    if (sample.thread == NO_INDEX || sample.event == NO_INDEX ||
        (survey->frames.count && sample.stack == NO_INDEX))
        return false;
    script->events.items[sample.event].samples++;
    script->has_pids |= head->has_pid;
    script->has_periods |= head->period > 0;
    return vector_push(&script->samples, sample);
}

static bool read_samples(struct survey *survey)
{
    struct conversion *conversion = survey->script->conversion;
    struct bytes contents = conversion->input->file.bytes;
    size_t released = 0;
    while (perfscript_next(&survey->reader)) {
        if (!add_sample(survey))
            return false;
        size_t offset = cursor_offset(&survey->reader.in);
        if (offset - released < RELEASE_STEP)
            continue;
        file_release_pages(bytes_slice(contents, released, offset - released));
        report_progress(conversion->session.report, "reading", (double)offset / (double)contents.size);
        released = offset;
    }
    return !survey->reader.out_of_memory;
}

static bool place_threads(struct survey *survey)
{
    struct script *script = survey->script;
    struct process_table *table = &script->conversion->session.processes;
    for (uint32_t i = 0; i < survey->threads.count; i++) {
        struct seen_thread *thread = &survey->threads.items[i];
        thread->row = processes_current_thread(table, thread->pid, thread->tid);
        if (thread->row == NO_INDEX || !processes_rename(table, thread->pid, thread->tid, thread->name))
            return false;
        struct profile_process *facts =
            &table->processes.items[table->threads.items[thread->row].process].facts;
        facts->lacks_pid = !script->has_pids;
        facts->name = facts->name ? facts->name : thread->name;
    }
    for (uint32_t i = 0; i < script->samples.count; i++) {
        uint32_t *thread = &script->samples.items[i].thread;
        *thread = survey->threads.items[*thread].row;
        table->processes.items[table->threads.items[*thread].process].samples++;
    }
    return vector_sort_by_key(&script->samples);
}

static void report_text(const struct survey *survey)
{
    const struct script *script = survey->script;
    const struct perfscript_reader *reader = &survey->reader;
    struct report *report = script->conversion->session.report;
    const char *path = script->conversion->input->path;
    report->lost_records += reader->lost_records;
    for (uint32_t i = 0; i < script->events.count; i++)
        report_add_event(report, script->events.items[i].name, script->events.items[i].samples);
    if (reader->skipped)
        report_warn(report, WARNING_TEXT_DAMAGED,
                    "%s: skipped %" PRIu64 " %s that cannot be read, the first at line %" PRIu64, path,
                    reader->skipped, text_plural(reader->skipped, "sample or line", "samples or lines"),
                    reader->first_skipped_line);
    if (reader->is_cut)
        report_warn(report, WARNING_TEXT_DAMAGED,
                    "%s: its last sample, from line %" PRIu64
                    ", is left out, since it lacks its line end or the "
                    "empty line after it, and so may be cut short",
                    path, reader->first_line);
}

int script_open(struct conversion *conversion, struct error *err)
{
    struct script *script = conversion->state;
    struct survey survey = {script, .reader.in = cursor_over(conversion->input->file.bytes, false)};
    script->conversion = conversion;
    bool ok = read_samples(&survey) && place_threads(&survey);
    script->has_times = survey.reader.has_times;
    conversion->sample_count = script->samples.count;
    report_text(&survey);
    vector_free(&survey.reader.frames);
    vector_free(&survey.frames);
    vector_free(&survey.trail);
    vector_free(&survey.threads);
    index_map_free(&survey.thread_by_ids);
    index_map_free(&survey.event_by_name);
    if (ok && script->samples.count == 0)
        return error_set(err, "%s: is the text of `perf script`, but holds no whole sample",
                         conversion->input->path);
    return ok ? 0 : error_memory(err);
}

void script_close(void *state)
{
    struct script *script = state;
    string_table_free(&script->texts);
    vector_free(&script->lines);
    raw_stacks_free(&script->stacks);
    vector_free(&script->samples);
    vector_free(&script->events);
    index_map_free(&script->module_by_path);
    index_map_free(&script->location_of_line);
}
