/* Names events that the file does not describe: by tracing data, old files' event types, or their numbers. */
#include <inttypes.h>

#include "formats/base/text.h"
#include "formats/perf/header.h"

#define TRACING_MAGIC "\027\010Dtracing"

enum {
    EVENT_TYPE_NAME_SIZE = 64,
    LONGEST_NAME_PART = 256,
    SOFTWARE_BPF_OUTPUT = 10,
};

static const char *const hardware[] = {
    "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
    "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};
static const char *const software[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static struct perf_event *find_unnamed(struct perf_file *file, uint64_t config, bool only_tracepoints)
{
    for (uint32_t i = 0; i < file->events.count; i++) {
        struct perf_event *event = &file->events.items[i];
        if (!event->name && event->config == config &&
            (!only_tracepoints || event->type == EVENT_TYPE_TRACEPOINT))
            return event;
    }
    return NULL;
}

bool perf_read_event_type(struct perf_file *file, struct cursor in)
{
    struct perf_event *event = find_unnamed(file, cursor_u64(&in), false);
    struct bytes name = bytes_slice(cursor_padded_string(&in, cursor_left(&in)), 0, EVENT_TYPE_NAME_SIZE);
    if (!event || name.size == 0)
        return true;
    event->name = arena_copy(&file->arena, name);
    return event->name != NULL;
}

/* What follows `label` on the next line; nothing if the line starts otherwise. */
static struct bytes read_labelled_line(struct cursor *in, const char *label)
{
    struct bytes line = text_read_line(in);
    return bytes_slice(line, strlen(label), bytes_start_with(line, label) ? LONGEST_NAME_PART : 0);
}

static bool read_format(struct perf_file *file, struct bytes system, struct cursor in)
{
    struct bytes name = read_labelled_line(&in, "name: ");
    struct bytes digits = read_labelled_line(&in, "ID: ");
    if (name.size == 0 || digits.size == 0)
        return true;
    uint64_t id = text_decimal(digits);
    for (struct perf_event *event; (event = find_unnamed(file, id, true));) {
        event->name =
            arena_format(&file->arena, "%.*s:%.*s", (int)system.size, system.data, (int)name.size, name.data);
        if (!event->name)
            return false;
    }
    return true;
}

static bool read_system(struct perf_file *file, struct bytes system, struct cursor *in)
{
    for (uint32_t left = cursor_u32(in); left && !cursor_overran(in); left--) {
        if (!read_format(file, bytes_slice(system, 0, LONGEST_NAME_PART), cursor_part(in, cursor_u64(in))))
            return false;
    }
    return true;
}

static void skip_named_file(struct cursor *in)
{
    cursor_string(in);
    cursor_skip(in, cursor_u64(in));
}

bool perf_read_tracing_data(struct perf_file *file, struct cursor in)
{
    if (!bytes_start_with(cursor_bytes(&in, strlen(TRACING_MAGIC)), TRACING_MAGIC))
        return true;
    cursor_string(&in);                     /* version */
    cursor_skip(&in, 2 + sizeof(uint32_t)); /* byte order, size of a long, size of a page */
    skip_named_file(&in);                   /* header_page */
    skip_named_file(&in);                   /* header_event */
    if (!read_system(file, bytes_of_string("ftrace"), &in))
        return false;
    for (uint32_t left = cursor_u32(&in); left && !cursor_overran(&in); left--) {
        if (!read_system(file, cursor_string(&in), &in))
            return false;
    }
    return true;
}

/* The name that perf would give the event. NULL when memory runs out. */
static const char *default_name(const struct perf_event *event, struct arena *arena)
{
    const char *modifier = "";
    if (event->excludes_user != event->excludes_kernel)
        modifier = event->excludes_user ? ":k" : ":u";
    uint32_t counter = (uint32_t)event->config; /* the upper half names a hybrid CPU's core type */
    if (event->type == EVENT_TYPE_HARDWARE && counter < COUNT_OF(hardware))
        return arena_format(arena, "%s%s", hardware[counter], modifier);
    if (event->type == EVENT_TYPE_SOFTWARE && event->config < COUNT_OF(software))
        return arena_format(arena, "%s%s", software[event->config], modifier);
    return arena_format(arena, "type=%" PRIu32 ",config=0x%" PRIx64 "%s", event->type, event->config,
                        modifier);
}

bool perf_name_events(struct perf_file *file)
{
    for (uint32_t i = 0; i < file->events.count; i++) {
        struct perf_event *event = &file->events.items[i];
        if (!event->name)
            event->name = default_name(event, &file->arena);
        if (!event->name)
            return false;
        /* The event of `perf record --off-cpu`, whose samples a BPF program writes, is known by its name. */
        event->wraps_samples = event->type == EVENT_TYPE_SOFTWARE && event->config == SOFTWARE_BPF_OUTPUT &&
                               event->sample_fields & SAMPLE_RAW && strcmp(event->name, "offcpu-time") == 0;
    }
    return true;
}

static bool find_name(const char *const *names, size_t count, struct bytes name, uint64_t *place)
{
    for (*place = 0; *place < count; (*place)++) {
        if (bytes_equal(name, bytes_of_string(names[*place])))
            return true;
    }
    return false;
}

bool perf_event_named(struct bytes name, uint32_t *type, uint64_t *config)
{
    bool is_hardware = find_name(hardware, COUNT_OF(hardware), name, config);
    *type = is_hardware ? EVENT_TYPE_HARDWARE : EVENT_TYPE_SOFTWARE;
    return is_hardware || find_name(software, COUNT_OF(software), name, config);
}
