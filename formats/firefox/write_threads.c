/* Streams a Firefox profile's tracks: one for each thread and event that has samples. */
#include <inttypes.h>

#include "formats/base/sort.h"
#include "formats/firefox/writer.h"

struct track {
    uint64_t order; /* thread, then event */
    uint32_t thread;
    uint32_t event;
    VECTOR(uint32_t) samples;
    VECTOR(uint32_t) markers;
};

struct tracks {
    VECTOR(struct track) list;
    /* The profiler groups tracks by pid and tells them apart by tid, so repeats get a suffix. */
    struct index_map id_uses;
    struct index_map process_suffixes;
};

enum id_kind {
    ID_PROCESS,
    ID_THREAD,
};

static bool group_samples(const struct profile *profile, struct tracks *tracks)
{
    struct index_map by_key = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        uint64_t key = pair_key(sample->thread, sample->event);
        uint32_t index = index_map_intern(&by_key, key, 0, &tracks->list,
                                          (struct track){key, sample->thread, .event = sample->event});
        ok = index != NO_INDEX && vector_push(&tracks->list.items[index].samples, i);
    }
    index_map_free(&by_key);
    return ok && vector_sort_by_key(&tracks->list);
}

/* A marker goes to its thread's first track, or to the very first if that has none. */
static bool group_markers(const struct profile *profile, struct tracks *tracks)
{
    for (uint32_t i = 0; tracks->list.count && i < profile->markers.count; i++) {
        uint32_t thread = profile->markers.items[i].thread;
        uint32_t index = thread ? vector_count_up_to(&tracks->list, pair_key(thread, 0) - 1) : 0;
        if (index == tracks->list.count || tracks->list.items[index].thread != thread)
            index = 0;
        if (!vector_push(&tracks->list.items[index].markers, i))
            return false;
    }
    return true;
}

/* Milliseconds since the profile's start, to the microsecond. */
static void write_time(struct firefox_writer *writer, uint64_t time)
{
    if (time == NO_TIME) {
        sink_text(writer->out, "null");
        return;
    }
    uint64_t start = writer->profile->start_time;
    uint64_t microseconds = time > start ? (time - start) / 1000 : 0;
    const char fraction[] = {'.', (char)('0' + microseconds / 100 % 10), (char)('0' + microseconds / 10 % 10),
                             (char)('0' + microseconds % 10)};
    sink_decimal(writer->out, microseconds / 1000);
    sink_write(writer->out, bytes_of(fraction, sizeof fraction));
}

static void write_time_field(struct firefox_writer *writer, const char *key, uint64_t time)
{
    sink_format(writer->out, "\"%s\":", key);
    write_time(writer, time);
    sink_character(writer->out, ',');
}

/* Counts a use of an id, and returns how many came before. */
static uint32_t use_id(struct firefox_writer *writer, struct tracks *tracks, enum id_kind kind, int32_t id)
{
    uint32_t earlier = index_map_get(&tracks->id_uses, (uint32_t)id, kind) + 1;
    writer->out_of_memory |= !index_map_put(&tracks->id_uses, (uint32_t)id, kind, earlier);
    return earlier;
}

static void write_ids(struct firefox_writer *writer, struct tracks *tracks,
                      const struct profile_thread *thread)
{
    int32_t pid = writer->profile->processes.items[thread->process].pid;
    uint32_t suffix = index_map_get(&tracks->process_suffixes, thread->process, 0);
    if (suffix == NO_INDEX) {
        suffix = use_id(writer, tracks, ID_PROCESS, pid);
        writer->out_of_memory |= !index_map_put(&tracks->process_suffixes, thread->process, 0, suffix);
    }
    if (suffix)
        sink_format(writer->out, "\"pid\":\"%d.%u\",", pid, suffix);
    else
        sink_format(writer->out, "\"pid\":\"%d\",", pid);
    suffix = use_id(writer, tracks, ID_THREAD, thread->tid);
    if (suffix)
        sink_format(writer->out, "\"tid\":\"%d.%u\",", thread->tid, suffix);
    else
        sink_format(writer->out, "\"tid\":%d,", thread->tid);
}

static void write_names(struct firefox_writer *writer, const struct track *track)
{
    const struct profile *profile = writer->profile;
    const struct profile_thread *thread = &profile->threads.items[track->thread];
    const char *name = profile_text(profile, thread->name);
    struct arena arena = {0};
    if (profile->events.count > 1)
        name = arena_format(&arena, "%s (%s)", name,
                            profile_text(profile, profile->events.items[track->event].name));
    writer->out_of_memory |= !name;
    sink_text(writer->out, "\"name\":");
    json_write_string(writer->out, bytes_of_string(name ? name : ""));
    sink_text(writer->out, ",\"processName\":");
    json_write_string(writer->out,
                      string_bytes(&profile->strings, profile->processes.items[thread->process].name));
    sink_character(writer->out, ',');
    arena_free(&arena);
}

static void write_samples(struct firefox_writer *writer, const struct track *track)
{
    struct sink *out = writer->out;
    const struct profile_sample *samples = writer->profile->samples.items;
    const uint32_t *rows = track->samples.items;
    uint32_t count = track->samples.count;
    firefox_open_table(out, "samples", count);
    WRITE_COLUMN(out, "stack", count, firefox_write_index(out, samples[rows[row]].stack));
    WRITE_COLUMN(out, "time", count, write_time(writer, samples[rows[row]].time));
    WRITE_COLUMN(out, "threadCPUDelta", count, sink_decimal(out, samples[rows[row]].cpu_microseconds));
    if (writer->profile->is_weighted)
        WRITE_COLUMN(out, "weight", count,
                     sink_scaled(out, samples[rows[row]].weight, writer->profile->weight_decimals));
    else
        sink_text(out, ",\"weight\":null");
    sink_text(out, ",\"weightType\":\"samples\"},");
}

static void write_marker_data(struct sink *out, const struct profile_marker *marker)
{
    if (marker->kind == MARKER_LOST)
        sink_format(out, "{\"type\":\"Lost\",\"count\":%" PRIu64 "}", marker->count);
    else
        sink_text(out, marker->kind == MARKER_THROTTLED ? "{\"type\":\"Throttled\"}" : "null");
}

static void write_markers(struct firefox_writer *writer, const struct track *track)
{
    struct sink *out = writer->out;
    const struct profile_marker *markers = writer->profile->markers.items;
    const uint32_t *rows = track->markers.items;
    uint32_t count = track->markers.count;
    firefox_open_table(out, "markers", count);
    WRITE_COLUMN(out, "name", count, firefox_write_shared_string(writer, markers[rows[row]].name));
    WRITE_COLUMN(out, "startTime", count, write_time(writer, markers[rows[row]].time));
    WRITE_COLUMN(out, "endTime", count, write_time(writer, markers[rows[row]].end_time));
    /* The phase is 0 for an instant and 1 for an interval. */
    WRITE_COLUMN(out, "phase", count, sink_decimal(out, markers[rows[row]].end_time != NO_TIME));
    WRITE_COLUMN(out, "category", count, sink_decimal(out, CATEGORY_OTHER));
    WRITE_COLUMN(out, "data", count, write_marker_data(out, &markers[rows[row]]));
    sink_text(out, "},");
}

static void write_track(struct firefox_writer *writer, struct tracks *tracks, uint32_t index)
{
    const struct track *track = &tracks->list.items[index];
    const struct profile_thread *thread = &writer->profile->threads.items[track->thread];
    const struct profile_process *process = &writer->profile->processes.items[thread->process];
    /* A main thread's track is its process's own, of which there is one. */
    bool is_main = thread->tid == process->pid && (index == 0 || track[-1].thread != track->thread);
    sink_character(writer->out, '{');
    write_names(writer, track);
    write_ids(writer, tracks, thread);
    sink_format(writer->out, "\"isMainThread\":%s,\"processType\":\"default\",", is_main ? "true" : "false");
    write_time_field(writer, "processStartupTime", process->start_time);
    write_time_field(writer, "processShutdownTime", process->end_time);
    write_time_field(writer, "registerTime", thread->start_time);
    write_time_field(writer, "unregisterTime", thread->end_time);
    write_samples(writer, track);
    write_markers(writer, track);
    sink_text(writer->out, "\"pausedRanges\":[]}");
}

void firefox_write_threads(struct firefox_writer *writer)
{
    struct tracks tracks = {0};
    writer->out_of_memory |=
        !group_samples(writer->profile, &tracks) || !group_markers(writer->profile, &tracks);
    sink_character(writer->out, '[');
    for (uint32_t i = 0; i < tracks.list.count; i++) {
        if (i)
            sink_character(writer->out, ',');
        write_track(writer, &tracks, i);
        vector_free(&tracks.list.items[i].samples);
        vector_free(&tracks.list.items[i].markers);
    }
    sink_character(writer->out, ']');
    vector_free(&tracks.list);
    index_map_free(&tracks.id_uses);
    index_map_free(&tracks.process_suffixes);
}
