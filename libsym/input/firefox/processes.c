/* Groups a capture's threads into processes. */
#include "libsym/input/firefox/naming.h"

/* An id is a number, or from format 47 a string such as "812.1", where the suffix counts execs. */
static struct bytes id_text(const struct capture_thread *thread, const char *key)
{
    struct bytes value = json_get(&thread->object, key);
    return json_is(value, '"') ? bytes_slice(value, 1, value.size - 2) : value;
}

static int32_t id_number(struct bytes text)
{
    const uint8_t *dot = memchr(text.data, '.', text.size);
    return (int32_t)(json_to_whole(bytes_slice(text, 0, dot ? (size_t)(dot - text.data) : text.size), 0) &
                     INT32_MAX);
}

/* A start of 0 only says that it ran when the profile began. */
static uint64_t start_time(const struct capture_thread *thread, const char *key)
{
    uint64_t time = capture_time(json_get(&thread->object, key), 0);
    return time == CAPTURE_EPOCH ? 0 : time;
}

static struct process describe_process(struct named_capture *named, const struct capture_thread *thread)
{
    struct profile_process facts = {
        .start_time = start_time(thread, "processStartupTime"),
        .end_time = capture_time(json_get(&thread->object, "processShutdownTime"), NO_TIME),
        .pid = id_number(id_text(thread, "pid")),
        .name = firefox_intern(named, json_get(&thread->object, "processName")),
    };
    return (struct process){.facts = facts, .forked_from = NO_INDEX, .replaced = NO_INDEX};
}

static bool add_thread(struct named_capture *named, const struct capture_thread *thread,
                       struct index_map *by_id)
{
    struct process_table *table = &named->session->processes;
    uint32_t id = string_intern(&named->profile->strings, id_text(thread, "pid"));
    struct profile_thread row = {
        .start_time = start_time(thread, "registerTime"),
        .end_time = capture_time(json_get(&thread->object, "unregisterTime"), NO_TIME),
        .tid = id_number(id_text(thread, "tid")),
        .process = index_map_intern(by_id, id, 0, &table->processes, describe_process(named, thread)),
        .name = firefox_intern(named, json_get(&thread->object, "name")),
    };
    if (row.process == NO_INDEX)
        return false;
    struct process *process = &table->processes.items[row.process];
    process->samples += thread->sample_count;
    if (thread->dump_path.size) {
        process->dump_path = string_intern(&named->profile->strings, thread->dump_path);
        process->dump_time = thread->dump_time == CAPTURE_EPOCH ? 0 : thread->dump_time;
    }
    return vector_push(&table->threads, row);
}

bool firefox_list_processes(struct named_capture *named)
{
    struct index_map by_id = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < named->capture.threads.count; i++)
        ok = add_thread(named, &named->capture.threads.items[i], &by_id);
    index_map_free(&by_id);
    return ok;
}
