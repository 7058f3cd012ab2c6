/* Edits attributes and sample records. */
#include "formats/perf/unwound.h"

#include <linux/perf_event.h>

enum {
    WORD = sizeof(uint64_t),
};

void perf_unwound_attributes(uint8_t *attributes)
{
    struct perf_event_attr changed = {0};
    memcpy(&changed, attributes, UNWOUND_ATTRIBUTES_SIZE);
    changed.sample_type &= ~(uint64_t)(SAMPLE_USER_REGISTERS | SAMPLE_USER_STACK);
    changed.sample_type |= SAMPLE_CALL_CHAIN;
    changed.sample_regs_user = 0;
    changed.sample_stack_user = changed.sample_stack_user ? changed.sample_stack_user : WORD;
    changed.exclude_callchain_user = false;
    changed.sample_max_stack = UNWOUND_CHAIN_LIMIT;
    memcpy(attributes, &changed, UNWOUND_ATTRIBUTES_SIZE);
}

unsigned perf_unwound_take_cut(struct cursor *chain)
{
    struct cursor last = *chain;
    cursor_skip(&last, cursor_left(chain) - WORD);
    uint64_t entry = cursor_u64(&last);
    if (entry == 0 || entry > UNWOUND_HIGHEST_CUT)
        return 0;
    chain->end -= WORD;
    return (unsigned)entry;
}

size_t perf_unwound_room(const struct perf_record *record, const struct perf_sample *sample)
{
    size_t kept = RECORD_HEADER_SIZE + cursor_left(&record->body) - sample->chain_field.size -
                  sample->user_fields.size + WORD;
    return kept < LARGEST_RECORD ? (LARGEST_RECORD - kept) / WORD : 0;
}

static struct bytes between(const uint8_t *start, const uint8_t *end)
{
    return bytes_of(start, (size_t)(end - start));
}

void perf_unwound_parts(const struct perf_record *record, const struct perf_sample *sample,
                        struct bytes chain_field, struct bytes parts[UNWOUND_PARTS])
{
    parts[0] = between(record->body.at, sample->chain_field.data);
    parts[1] = chain_field;
    parts[2] = between(sample->chain_field.data + sample->chain_field.size, sample->user_fields.data);
    parts[3] = between(sample->user_fields.data + sample->user_fields.size, record->body.end);
}

/* The copy is its room's size, the room, and the size that is used. A spare word shows that it was not full.
 */
size_t perf_copy_without_slack(const struct perf_file *file, struct bytes whole, uint8_t *copy)
{
    struct cursor in = cursor_over(whole, false);
    struct perf_record record;
    struct perf_sample sample;
    bool has_slack = perf_frame_record(&in, &record) == FRAMING_WHOLE && record.type == RECORD_SAMPLE &&
                     perf_read_sample(file, &record, &sample) && !sample.obstacle && sample.user_stack.size;
    size_t start = has_slack ? (size_t)(sample.user_stack.data - whole.data) : 0;
    uint64_t used = has_slack ? sample.user_stack.size : 0;
    uint64_t room = used / WORD * WORD + WORD;
    if (!has_slack || start + room + WORD >= whole.size) {
        memcpy(copy, whole.data, whole.size);
        return whole.size;
    }
    uint16_t size = (uint16_t)(start + room + WORD);
    memcpy(copy, whole.data, start + room);
    memcpy(copy + RECORD_HEADER_SIZE - sizeof size, &size, sizeof size);
    memcpy(copy + start - WORD, &room, WORD);
    memcpy(copy + start + room, &used, WORD);
    return size;
}
