/* Writes records from their words. */
#include "tests/support/recording_words.h"

#include <stdio.h>

#include "tests/support/recording_layout.h"
#include "tests/support/test.h"

void put_words(struct bytes *out, struct chain words)
{
    for (size_t i = 0; i < words.count; i++)
        bytes_u64(out, words.addresses[i]);
}

void add_record(struct recording *recording, uint32_t type, uint16_t flags, const struct bytes *body)
{
    bytes_u32(&recording->records, type);
    bytes_u16(&recording->records, flags);
    bytes_u16(&recording->records, (uint16_t)(sizeof(struct perf_event_header) + body->size));
    bytes_append(&recording->records, body->data, body->size);
    recording->time += recording->tick;
}

void add_words(struct recording *recording, uint32_t type, uint16_t flags, struct chain words)
{
    struct bytes body = {0};
    put_words(&body, words);
    if (type != PERF_RECORD_SAMPLE)
        put_words(&body, WORDS(IDS(recording), recording->time));
    if (type != PERF_RECORD_SAMPLE && recording->event_count > 1)
        bytes_u64(&body, FIRST_EVENT_ID);
    add_record(recording, type, flags, &body);
}

void add_user_state(struct recording *recording, struct user_state state)
{
    struct bytes body = {0};
    put_words(&body, WORDS(state.address, IDS(recording), recording->time, recording->period, 0));
    bytes_u64(&body, state.abi ? state.abi : PERF_SAMPLE_REGS_ABI_64);
    put_words(&body, WORDS(0, 0, 0, 0, 0, 0, state.frame_pointer, STACK_WORD(0), state.address));
    bytes_fill(&body, 0, ((size_t)__builtin_popcountll(USER_REGISTER_MASK) - 9) * sizeof(uint64_t));
    put_words(&body, state.after_registers);
    bytes_u64(&body, recording->stack_copy_size);
    put_words(&body, state.stack);
    bytes_fill(&body, 0, recording->stack_copy_size - state.stack.count * sizeof(uint64_t));
    bytes_u64(&body, recording->stack_copy_size);
    add_record(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &body);
}

void set_attribute(const char *path, unsigned event, long offset, uint64_t value)
{
    struct {
        uint64_t magic, size, entry_size, table;
    } header;
    FILE *file = fopen(path, "r+");
    ck_assert(file && fread(&header, sizeof header, 1, file) == 1);
    fseek(file, (long)(header.table + event * header.entry_size) + offset, SEEK_SET);
    fwrite(&value, sizeof value, 1, file);
    fclose(file);
}
