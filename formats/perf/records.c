/* Decodes the records other than samples. */
#include "formats/perf/records.h"

#include <sys/sysmacros.h>

enum {
    FLAG_MAPS_TIMED_OUT = 1 << 12,
    FLAG_MMAP_DATA = 1 << 13,
    FLAG_COMM_EXEC = 1 << 13,
    FLAG_FORK_SYNTHESISED = 1 << 13,
    FLAG_MMAP_BUILD_ID = 1 << 14,
    FLAG_SWITCH_OUT = 1 << 13,
    FLAG_SWITCH_PREEMPTED = 1 << 14,
    FLAG_LOST_BY_FILTER = 1 << 15,
    MAPPING_SHARED = 1,
    SYMBOL_REMOVED = 1,
};

static void read_file_identity(struct cursor *in, uint16_t flags, struct perf_mmap *mmap)
{
    if (flags & FLAG_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(in);
        cursor_skip(in, 3);
        mmap->build_id = build_id_of(bytes_slice(cursor_bytes(in, PERF_BUILD_ID_SIZE), 0, size));
        return;
    }
    uint32_t device_major = cursor_u32(in);
    uint32_t device_minor = cursor_u32(in);
    mmap->device = makedev(device_major, device_minor);
    mmap->inode = cursor_u64(in);
    mmap->inode_generation = cursor_u64(in);
}

bool perf_read_mmap(const struct perf_record *record, struct perf_mmap *mmap)
{
    struct cursor in = record->body;
    *mmap = (struct perf_mmap){.is_executable = !(record->flags & FLAG_MMAP_DATA),
                               .ends_partial_list = record->flags & FLAG_MAPS_TIMED_OUT};
    mmap->pid = (int32_t)cursor_u32(&in);
    mmap->tid = (int32_t)cursor_u32(&in);
    mmap->address = cursor_u64(&in);
    mmap->size = cursor_u64(&in);
    mmap->file_offset = cursor_u64(&in);
    if (record->type == RECORD_MMAP2) {
        read_file_identity(&in, record->flags, mmap);
        cursor_skip(&in, sizeof(uint32_t)); /* the protection repeats what the record's flags say */
        mmap->is_shared = cursor_u32(&in) & MAPPING_SHARED;
    }
    mmap->path = cursor_padded_string(&in, cursor_left(&in));
    return !cursor_overran(&in);
}

bool perf_read_comm(const struct perf_record *record, struct perf_comm *comm)
{
    struct cursor in = record->body;
    comm->pid = (int32_t)cursor_u32(&in);
    comm->tid = (int32_t)cursor_u32(&in);
    comm->name = cursor_padded_string(&in, cursor_left(&in));
    comm->is_exec = record->flags & FLAG_COMM_EXEC;
    return !cursor_overran(&in);
}

bool perf_read_task(const struct perf_record *record, struct perf_task *task)
{
    struct cursor in = record->body;
    task->pid = (int32_t)cursor_u32(&in);
    task->parent_pid = (int32_t)cursor_u32(&in);
    task->tid = (int32_t)cursor_u32(&in);
    task->parent_tid = (int32_t)cursor_u32(&in);
    task->was_running = record->flags & FLAG_FORK_SYNTHESISED;
    return !cursor_overran(&in);
}

bool perf_read_time_conversion(const struct perf_record *record, struct perf_time_conversion *conversion)
{
    struct cursor in = record->body;
    conversion->shift = cursor_u64(&in);
    conversion->multiplier = cursor_u64(&in);
    conversion->zero = cursor_u64(&in);
    return !cursor_overran(&in) && conversion->shift < 64;
}

bool perf_read_throttle(const struct perf_record *record, struct perf_throttle *throttle)
{
    struct cursor in = record->body;
    throttle->time = cursor_u64(&in);
    cursor_skip(&in, sizeof(uint64_t)); /* the event's id */
    throttle->stream = cursor_u64(&in);
    return !cursor_overran(&in);
}

bool perf_read_kernel_symbol(const struct perf_record *record, struct perf_kernel_symbol *symbol)
{
    struct cursor in = record->body;
    symbol->address = cursor_u64(&in);
    symbol->size = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint16_t)); /* its kind */
    symbol->is_removed = cursor_u16(&in) & SYMBOL_REMOVED;
    symbol->name = cursor_padded_string(&in, cursor_left(&in));
    return !cursor_overran(&in) && symbol->address <= UINT64_MAX - symbol->size;
}

bool perf_read_deferred_chain(const struct perf_record *record, struct perf_deferred_chain *chain)
{
    struct cursor in = record->body;
    chain->cookie = cursor_u64(&in);
    chain->has_build_ids = record->flags & FLAG_MMAP_BUILD_ID;
    chain->entries = cursor_array(&in, chain->has_build_ids ? 0 : cursor_u64(&in), sizeof(uint64_t));
    return !cursor_overran(&in);
}

bool perf_read_loss(const struct perf_record *record, uint64_t *count)
{
    struct cursor in = record->body;
    if (record->type == RECORD_LOST)
        cursor_skip(&in, sizeof(uint64_t)); /* the event's id */
    *count = cursor_u64(&in);
    if (record->type == RECORD_LOST_SAMPLES && record->flags & FLAG_LOST_BY_FILTER)
        *count = 0;
    return !cursor_overran(&in);
}

enum switch_kind perf_switch_kind(const struct perf_record *record)
{
    if (!(record->flags & FLAG_SWITCH_OUT))
        return SWITCH_IN;
    return record->flags & FLAG_SWITCH_PREEMPTED ? SWITCH_PREEMPTED : SWITCH_BLOCKED;
}
