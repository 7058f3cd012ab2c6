/* Remembers a jitdump's records, and finds them again. */
#include "formats/jitdump/history.h"

#include <sys/param.h>

#include "formats/jitdump/record.h"

enum {
    HASHED_BYTES = 48, /* after the type and size: a load's time, address and index */
};

void jitdump_history_add(struct jitdump_history *history, struct bytes record, uint64_t time)
{
    for (uint64_t offset = -history->stream_size % JITDUMP_BLOCK_SIZE; offset < record.size;
         offset += JITDUMP_BLOCK_SIZE) {
        struct jitdump_block block = {history->records.count, (uint32_t)offset};
        history->out_of_memory |= !vector_push(&history->blocks, block);
    }
    history->out_of_memory |= !vector_push(&history->records, record);
    history->stream_size += record.size;
    history->latest_time = MAX(history->latest_time, time);
}

static uint64_t key_of(struct bytes record)
{
    return index_hash_bytes(bytes_slice(record, JITDUMP_TYPE_AND_SIZE, HASHED_BYTES));
}

/* A copy that starts in a record's size field makes that record again, with a size from other bytes. */
static bool is_same_record(struct bytes left, struct bytes right)
{
    uint64_t common = MIN(left.size, right.size) - JITDUMP_TYPE_AND_SIZE;
    return memcmp(left.data, right.data, sizeof(uint32_t)) == 0 &&
           bytes_equal(bytes_slice(left, JITDUMP_TYPE_AND_SIZE, common),
                       bytes_slice(right, JITDUMP_TYPE_AND_SIZE, common));
}

bool jitdump_history_holds(struct jitdump_history *history, struct bytes record, uint64_t time)
{
    if (time > history->latest_time)
        return false;
    for (; history->hashed_records < history->records.count; history->hashed_records++) {
        uint64_t key = key_of(history->records.items[history->hashed_records]);
        history->out_of_memory |= !index_map_put(&history->by_hash, key, 0, history->hashed_records);
    }
    uint32_t found = index_map_get(&history->by_hash, key_of(record), 0);
    return found != NO_INDEX && is_same_record(history->records.items[found], record);
}

void jitdump_history_free(struct jitdump_history *history)
{
    vector_free(&history->records);
    vector_free(&history->blocks);
    index_map_free(&history->by_hash);
}
