/* Reads /proc. The records of what was there have a time of 0, as perf's do. */
#include "libsym/record/running.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "formats/base/clock.h"
#include "formats/base/text.h"
#include "formats/kallsyms/kallsyms.h"
#include "libsym/native/modules.h"
#include "libsym/process/linux/proc.h"

#define KERNEL_START "_text"

struct thread_ids {
    int32_t pid;
    int32_t tid;
};

struct trailer {
    struct thread_ids thread;
    uint64_t time;
    uint64_t id;
};

struct mapping_fields {
    struct thread_ids thread;
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    uint32_t major;
    uint32_t minor;
    uint64_t inode;
    uint64_t inode_generation;
    uint32_t protection;
    uint32_t flags;
};

/* The header's size is filled in. A record without text has NULL for it. */
static void add_record(struct queue *queue, struct perf_event_header header, struct bytes fields,
                       const struct bytes *text)
{
    size_t length = text ? MIN(text->size, PATH_MAX) : 0;
    size_t text_size = text ? roundup(length + 1, sizeof(uint64_t)) : 0;
    header.size = (uint16_t)(sizeof header + fields.size + text_size + sizeof(struct trailer));
    uint8_t *record = memset(queue_room(queue), 0, header.size);
    uint8_t *end = mempcpy(mempcpy(record, &header, sizeof header), fields.data, fields.size);
    if (text)
        memcpy(end, text->data, length);
    queue_commit(queue, header.size);
}

/* -1 with errno set if it fails. A thread that has ended meanwhile is no failure. */
static int attach_process(struct probes *probes, int32_t pid)
{
    pid_list threads = {0};
    int status = proc_list_threads(pid, &threads) ? 0 : -1;
    for (uint32_t i = 0; status == 0 && i < threads.count; i++)
        status = probes_attach(probes, threads.items[i]) && errno != ESRCH ? -1 : 0;
    vector_free(&threads);
    return status;
}

/* The process comes first. False when memory runs out. */
static bool list_family(int32_t pid, pid_list *members)
{
    return vector_push(members, pid) && family_list(pid, members);
}

int running_attach(struct probes *probes, int32_t pid, running_list *processes, struct report *report,
                   struct error *err)
{
    if (!proc_live_thread(pid))
        return error_set(err, "process %d: there is no such process", pid);
    pid_list members = {0};
    int status = list_family(pid, &members) ? 0 : error_memory(err);
    for (uint32_t i = 0; status == 0 && i < members.count; i++) {
        int32_t member = members.items[i];
        if (attach_process(probes, member) == 0)
            status = vector_push(processes, member) ? 0 : error_memory(err);
        else if (member == pid || errno == EMFILE || errno == ENOMEM)
            status = probes_explain_refusal(member, err);
        else if (errno != ENOENT)
            report_note(report, "its descendant %d is left out: %s", member, strerror(errno));
    }
    vector_free(&members);
    return status;
}

struct described {
    struct queue *queue;
    int32_t pid;
};

static bool add_mapping(void *context, const struct proc_mapping *mapping)
{
    const struct described *process = context;
    struct mapping_fields fields = {
        .thread = {process->pid, process->pid},
        .address = mapping->start,
        .size = mapping->end - mapping->start,
        .file_offset = mapping->file_offset,
        .major = (uint32_t)mapping->major,
        .minor = (uint32_t)mapping->minor,
        .inode = mapping->inode,
        .protection = PROT_READ | PROT_EXEC,
        .flags = mapping->is_shared ? MAP_SHARED : MAP_PRIVATE,
    };
    struct bytes path = mapping->path.size ? mapping->path : bytes_of_string("//anon");
    if (mapping->is_executable)
        add_record(process->queue, (struct perf_event_header){RECORD_MMAP2, PERF_RECORD_MISC_USER, 0},
                   bytes_of(&fields, sizeof fields), &path);
    return true;
}

static void add_thread(struct queue *queue, struct thread_ids thread)
{
    struct proc_stat stat;
    if (!proc_stat_of(thread.tid, &stat))
        return;
    struct bytes name = bytes_of_string(stat.name);
    add_record(queue, (struct perf_event_header){.type = RECORD_COMM}, bytes_of(&thread, sizeof thread),
               &name);
}

int running_describe_process(struct queue *queue, int32_t pid, struct error *err)
{
    pid_list threads = {0};
    proc_list_threads(pid, &threads);
    for (uint32_t i = 0; i < threads.count; i++)
        add_thread(queue, (struct thread_ids){pid, threads.items[i]});
    vector_free(&threads);
    int32_t door = proc_live_thread(pid);
    return door ? proc_visit_mappings(door, add_mapping, &(struct described){queue, pid}, err) : 0;
}

static void add_kernel_mapping(struct queue *queue, struct mapping_fields fields, const char *name)
{
    struct bytes path = bytes_of_string(name);
    fields.thread.pid = -1;
    if (fields.address)
        add_record(queue, (struct perf_event_header){RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 0},
                   bytes_of(&fields, offsetof(struct mapping_fields, major)), &path);
}

/* The symbol is among the first, and the whole list takes the kernel a long time to write. So the mapping
 * runs on to the end of memory. True once it is found. */
static bool add_kernel_start(struct queue *queue, struct cursor line)
{
    struct kallsyms_entry entry;
    if (!kallsyms_next(&line, &entry) || !bytes_equal(entry.name, bytes_of_string(KERNEL_START)))
        return false;
    struct mapping_fields fields = {
        .address = entry.address, .size = UINT64_MAX - entry.address, .file_offset = entry.address};
    add_kernel_mapping(queue, fields, KERNEL_PATH KERNEL_START);
    return true;
}

/* The line has a name, a size, a count, the module's users, a state and an address. */
static bool add_kernel_module(struct queue *queue, struct cursor line)
{
    char path[PROC_PATH_SIZE];
    struct bytes name = text_read_word(&line);
    struct mapping_fields fields = {.size = text_decimal(text_read_word(&line))};
    for (int i = 0; i < 3; i++)
        text_read_word(&line);
    snprintf(path, sizeof path, "[%.*s]", (int)name.size, name.data);
    if (text_read_hex(&line, &fields.address))
        add_kernel_mapping(queue, fields, path);
    return false;
}

static void read_lines_until(const char *path, bool (*take)(struct queue *, struct cursor),
                             struct queue *queue)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file) && !take(queue, cursor_over(bytes_of_string(line), false)))
        continue;
    fclose(file);
}

void running_describe_kernel(struct queue *queue)
{
    read_lines_until("/proc/kallsyms", add_kernel_start, queue);
    read_lines_until("/proc/modules", add_kernel_module, queue);
}

static void add_switch(struct queue *queue, struct thread_ids thread, uint16_t flags)
{
    struct {
        struct perf_event_header header;
        struct trailer trailer;
    } record = {{RECORD_SWITCH, flags, sizeof record}, {thread, .time = clock_now(CLOCK_MONOTONIC)}};
    memcpy(queue_room(queue), &record, sizeof record);
    queue_commit(queue, sizeof record);
}

bool running_describe_sleepers(struct queue *queue, int32_t pid)
{
    pid_list members = {0};
    pid_list threads = {0};
    bool has_any = false;
    list_family(pid, &members);
    for (uint32_t member = 0; member < members.count; member++) {
        proc_list_threads(members.items[member], &threads);
        for (uint32_t i = 0; i < threads.count; i++) {
            struct proc_stat stat;
            if (!proc_stat_of(threads.items[i], &stat) || stat.state == 'R')
                continue;
            add_switch(queue, (struct thread_ids){members.items[member], threads.items[i]},
                       PERF_RECORD_MISC_SWITCH_OUT);
            has_any = true;
        }
    }
    vector_free(&threads);
    vector_free(&members);
    return has_any;
}

void running_describe_end(struct queue *queue, int32_t pid)
{
    add_switch(queue, (struct thread_ids){pid, pid}, 0);
}

void running_describe_losses(struct queue *queue, uint64_t count)
{
    if (count)
        add_record(queue, (struct perf_event_header){.type = RECORD_LOST_SAMPLES},
                   bytes_of(&count, sizeof count), NULL);
}
