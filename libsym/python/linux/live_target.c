/* Reads memory with process_vm_readv, and all else from /proc. */
#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/index_map.h"
#include "libsym/python/linux/tracer.h"

enum {
    PIECES_A_CALL = 128,
    STAT_START_SIZE = 96,
    SCHEDULE_SIZE = 72,
    MOST_AUXILIARY_ENTRIES = 128,
    SYSTEM_CALL_START_SIZE = 48,
    MOST_KEPT_DESCRIPTORS = 800,
    LONGEST_USUAL_STOPPING = 100 * 1000,
    TIME_TO_GO_ON = 10 * 1000, /* from the call that resumes it */
};

struct live_target {
    struct target target;
    char subject[32];
    int32_t door;               /* the thread through which its memory and files are reached */
    bool has_own_ids;           /* it is in another pid namespace */
    struct index_map id_by_own; /* then, of the threads seen so far */
    struct index_map own_by_id;
    uint32_t listed_round;    /* plus one */
    int last_kept_descriptor; /* later ones are closed after each use, which leaves room for other files */
    struct tracer tracer;
};

struct live_thread {
    struct target_thread thread;
    int stat_descriptor;
    int schedule_descriptor;
    char schedule[SCHEDULE_SIZE]; /* from before it was last seen asleep, or empty */
    int pending_signal;
    uint64_t stop_time;
    uint64_t hold; /* nanoseconds, in this round: */
    uint32_t hold_round;
};

static int32_t door_of(const struct target *target)
{
    return ((const struct live_target *)target)->door;
}

static bool read_memory(struct target *target, const struct target_read *reads, size_t count)
{
    for (size_t first = 0; first < count; first += PIECES_A_CALL) {
        struct iovec local[PIECES_A_CALL];
        struct iovec remote[PIECES_A_CALL];
        size_t pieces = MIN(count - first, PIECES_A_CALL);
        size_t total = 0;
        for (size_t i = 0; i < pieces; i++) {
            const struct target_read *piece = &reads[first + i];
            local[i] = (struct iovec){piece->buffer, piece->size};
            remote[i] = (struct iovec){(void *)(uintptr_t)piece->address, piece->size};
            total += piece->size;
        }
        if (process_vm_readv(door_of(target), local, pieces, remote, pieces, 0) != (ssize_t)total)
            return false;
    }
    return true;
}

static bool add_region(void *regions, const struct proc_mapping *mapping)
{
    struct target_region region = {mapping->start, mapping->end, mapping->file_offset,
                                   .inode = mapping->inode};
    return target_regions_add(regions, region, mapping->path);
}

static int list_regions(struct target *target, struct target_regions *regions, struct error *err)
{
    return proc_visit_mappings(door_of(target), add_region, regions, err);
}

static int open_if_inode(const char *path, uint64_t inode)
{
    struct stat status;
    struct error ignored;
    int descriptor = file_open_regular(path, &status, &ignored);
    if (descriptor < 0 || status.st_ino == inode)
        return descriptor;
    close(descriptor);
    return -1;
}

/* These paths reach into another mount namespace, and the first two reach deleted files. The first is only
 * for root. */
static int open_file(struct target *target, const struct target_region *region)
{
    char paths[3][PROC_PATH_SIZE + PATH_MAX];
    snprintf(paths[0], sizeof paths[0], "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, door_of(target),
             region->start, region->end);
    snprintf(paths[1], sizeof paths[1], "/proc/%d/exe", door_of(target));
    snprintf(paths[2], sizeof paths[2], "/proc/%d/root%s", door_of(target), region->path);
    int descriptor = -1;
    for (size_t i = 0; descriptor < 0 && i < COUNT_OF(paths) - region->is_deleted; i++)
        descriptor = open_if_inode(paths[i], region->inode);
    return descriptor;
}

static void learn_own_ids(struct live_target *live)
{
    pid_list ids = {0};
    proc_list_threads(live->target.pid, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        uint32_t id = (uint32_t)ids.items[i];
        if (index_map_get(&live->own_by_id, id, 0) != NO_INDEX)
            continue;
        int64_t own = proc_status_number(live->target.pid, ids.items[i], "NSpid:");
        if (own > 0 && index_map_put(&live->id_by_own, (uint64_t)own, 0, id))
            index_map_put(&live->own_by_id, id, 0, (uint32_t)own);
    }
    vector_free(&ids);
}

/* 0 if none is known. Both kinds of id are reused, so what was learnt is checked. */
static int32_t known_outside_id(struct live_target *live, int32_t own_id)
{
    uint32_t id = index_map_get(&live->id_by_own, (uint64_t)own_id, 0);
    if (id == NO_INDEX)
        return 0;
    int64_t present = proc_status_number(live->target.pid, (int32_t)id, "NSpid:");
    if (present == own_id)
        return (int32_t)id;
    if (present > 0) {
        index_map_free(&live->id_by_own);
        index_map_free(&live->own_by_id);
        live->listed_round = 0;
    }
    return 0;
}

static int32_t id_outside_namespace(struct live_target *live, int32_t own_id)
{
    int32_t id = known_outside_id(live, own_id);
    if (id || live->listed_round == live->target.round + 1)
        return id;
    live->listed_round = live->target.round + 1;
    learn_own_ids(live);
    return known_outside_id(live, own_id);
}

static bool read_thread_file(const struct target *target, int32_t tid, const char *name, int *descriptor,
                             char *text, size_t size)
{
    text[0] = '\0';
    if (*descriptor < 0)
        *descriptor = proc_open(target->pid, tid, name);
    bool ok = *descriptor >= 0 && proc_read_text(*descriptor, text, size);
    if (*descriptor > ((const struct live_target *)target)->last_kept_descriptor) {
        close(*descriptor);
        *descriptor = -1;
    }
    return ok;
}

/* The scheduler's counts cost a fraction of what the state does, and stand still while a thread sleeps. A
 * kernel that does not keep them shows zeros, or no file. */
static bool has_slept_on(struct target *target, struct live_thread *live)
{
    char now[SCHEDULE_SIZE] = "";
    if (!live->thread.is_running)
        read_thread_file(target, live->thread.id, "schedstat", &live->schedule_descriptor, now, sizeof now);
    bool is_same = now[0] > '0' && strcmp(now, live->schedule) == 0;
    memcpy(live->schedule, now, sizeof now);
    return is_same;
}

static bool poll_thread(struct target *target, struct target_thread *thread)
{
    struct live_thread *live = (struct live_thread *)thread;
    tracer_release_overdue(&((struct live_target *)target)->tracer);
    thread->may_have_run = !has_slept_on(target, live);
    if (!thread->may_have_run)
        return true;
    char text[STAT_START_SIZE];
    struct proc_stat stat;
    if (!read_thread_file(target, thread->id, "stat", &live->stat_descriptor, text, sizeof text) ||
        !proc_parse_stat(text, &stat) || proc_has_ended(&stat)) {
        live->schedule[0] = '\0';
        return false;
    }
    thread->is_running = stat.state == 'R';
    memcpy(thread->name, stat.name, sizeof stat.name);
    return true;
}

static void close_thread(struct target_thread *thread)
{
    struct live_thread *live = (struct live_thread *)thread;
    if (live->stat_descriptor >= 0)
        close(live->stat_descriptor);
    if (live->schedule_descriptor >= 0)
        close(live->schedule_descriptor);
    free(live);
}

static struct target_thread *open_listed_thread(struct target *target, int32_t id)
{
    struct live_thread *opened = id > 0 ? malloc(sizeof *opened) : NULL;
    if (!opened)
        return NULL;
    *opened = (struct live_thread){
        {.id = id, .is_running = true}, .stat_descriptor = -1, .schedule_descriptor = -1};
    if (poll_thread(target, &opened->thread))
        return &opened->thread;
    close_thread(&opened->thread);
    return NULL;
}

static struct target_thread *open_thread(struct target *target, int32_t own_id, uint64_t pthread)
{
    (void)pthread;
    struct live_target *live = (struct live_target *)target;
    return open_listed_thread(target,
                              live->has_own_ids && own_id > 0 ? id_outside_namespace(live, own_id) : own_id);
}

static bool list_threads(struct target *target, pid_list *ids)
{
    return proc_list_threads(target->pid, ids);
}

/* The file has the call's number and its arguments, or "running". A timed wait that a stop interrupted goes
 * on under another number, with the same arguments. */
static bool read_wait(struct target *target, struct target_thread *thread, uint64_t *futex)
{
    char text[SYSTEM_CALL_START_SIZE];
    int descriptor = -1;
    bool is_read = read_thread_file(target, thread->id, "syscall", &descriptor, text, sizeof text);
    if (descriptor >= 0)
        close(descriptor);
    char *end;
    long number = strtol(text, &end, 10);
    *futex = number == SYS_futex || number == SYS_restart_syscall ? strtoull(end, NULL, 16) : 0;
    return is_read && end != text;
}

/* The nanoseconds for which the thread has waited for a processor, which is the scheduler's second count; or
 * 0. */
static uint64_t time_in_queue(struct target *target, struct live_thread *live)
{
    char text[SCHEDULE_SIZE];
    read_thread_file(target, live->thread.id, "schedstat", &live->schedule_descriptor, text, sizeof text);
    return strtoull(strchrnul(text, ' '), NULL, 10);
}

/* A stop is slow if the thread first had to wait for a processor, or if we had to, while it stood still. Only
 * the second counts as holding it. A thread that is ending refuses too. */
static enum stop_result stop_thread(struct target *target, struct target_thread *thread,
                                    struct target_registers *registers)
{
    struct live_thread *live = (struct live_thread *)thread;
    uint64_t queued = time_in_queue(target, live);
    live->stop_time = clock_now(CLOCK_MONOTONIC);
    enum stop_result result =
        tracer_stop(&((struct live_target *)target)->tracer, thread->id, registers, &live->pending_signal);
    uint64_t taken = clock_now(CLOCK_MONOTONIC) - live->stop_time;
    if (taken > LONGEST_USUAL_STOPPING) {
        queued = time_in_queue(target, live) - queued;
        live->stop_time += MIN(queued, taken - LONGEST_USUAL_STOPPING);
    }
    return result == STOP_REFUSED && !poll_thread(target, thread) ? STOP_MISSED : result;
}

/* Once it goes on, the thread may take our processor, so the clock is read before. */
static void resume_thread(struct target *target, struct target_thread *thread)
{
    struct live_thread *live = (struct live_thread *)thread;
    live->hold = (live->hold_round == target->round ? live->hold : 0) + clock_now(CLOCK_MONOTONIC) -
                 live->stop_time + TIME_TO_GO_ON;
    live->hold_round = target->round;
    target->longest_hold = MAX(target->longest_hold, live->hold);
    tracer_resume(&((struct live_target *)target)->tracer, thread->id, live->pending_signal);
}

static void close_target(struct target *target)
{
    struct live_target *live = (struct live_target *)target;
    tracer_free(&live->tracer);
    index_map_free(&live->id_by_own);
    index_map_free(&live->own_by_id);
    free(live);
}

static const struct target_operations operations = {
    read_memory, list_regions, open_file,   open_thread,   list_threads, open_listed_thread,
    read_wait,   poll_thread,  stop_thread, resume_thread, close_thread, close_target,
};

/* The kernel gives each program random bytes. False with errno set if the process cannot be read. */
static bool find_token(struct target *target)
{
    Elf64_auxv_t entries[MOST_AUXILIARY_ENTRIES];
    int descriptor = proc_open(target->pid, door_of(target), "auxv");
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, entries, sizeof entries);
    close(descriptor);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof entries[0]; i++) {
        if (entries[i].a_type == AT_RANDOM)
            target->token_address = entries[i].a_un.a_val;
    }
    uint64_t token;
    return target_read(target, target->token_address, &token, sizeof token) || errno == EFAULT;
}

static int describe(struct live_target *live, bool *is_refused, struct error *err)
{
    struct target *target = &live->target;
    struct proc_stat stat;
    live->door = proc_live_thread(target->pid);
    if (!proc_stat_of(live->door, &stat))
        return error_set(err, "%s: there is no such process", target->subject);
    int64_t leader = proc_status_number(target->pid, target->pid, "Tgid:");
    if (leader > 0 && leader != target->pid)
        return error_set(err, "%d is a thread of process %" PRId64 "; name that", target->pid, leader);
    if (!find_token(target)) {
        *is_refused = errno == EACCES || errno == EPERM;
        return *is_refused ? tracer_explain_refusal(target->pid, err)
                           : error_system(err, "%s: cannot read its memory", target->subject);
    }
    struct utsname system;
    int64_t own_pid = proc_status_number(target->pid, target->pid, "NSpid:");
    memcpy(target->name, stat.name, sizeof stat.name);
    target->architecture = architecture_named(uname(&system) ? NULL : system.machine);
    live->has_own_ids = own_pid > 0 && own_pid != target->pid;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    live->last_kept_descriptor = (int)MIN(limit.rlim_cur / 2, MOST_KEPT_DESCRIPTORS);
    live->tracer = (struct tracer){.pid = target->pid, .is_child = stat.parent == getpid()};
    return 0;
}

struct target *live_target_open(int32_t pid, bool *is_refused, struct error *err)
{
    *is_refused = false;
    struct live_target *live = calloc(1, sizeof *live);
    if (!live) {
        error_memory(err);
        return NULL;
    }
    snprintf(live->subject, sizeof live->subject, "process %d", pid);
    live->target =
        (struct target){.operations = &operations, .pid = pid, .subject = live->subject, .is_live = true};
    if (describe(live, is_refused, err) == 0)
        return &live->target;
    free(live);
    return NULL;
}
