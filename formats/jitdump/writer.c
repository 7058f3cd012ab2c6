/* Encodes jitdump records. */
#include "formats/jitdump/writer.h"

#include <sys/param.h>

enum {
    FORMAT_VERSION = 1,
    LOAD_FIELDS_SIZE = 40,
    MOVE_FIELDS_SIZE = 48,
    LINES_FIELDS_SIZE = 16,
    UNWIND_FIELDS_SIZE = 24,
};

static void put_u32(struct sink *out, uint32_t value)
{
    sink_write(out, bytes_of(&value, sizeof value));
}

static void put_u64(struct sink *out, uint64_t value)
{
    sink_write(out, bytes_of(&value, sizeof value));
}

static void put_string(struct sink *out, struct bytes text)
{
    sink_write(out, text);
    sink_character(out, 0);
}

static void put_zeros(struct sink *out, uint64_t count)
{
    static const uint8_t zeros[4096];
    for (uint64_t done = 0; done < count && !out->failure; done += sizeof zeros)
        sink_write(out, bytes_of(zeros, MIN(count - done, sizeof zeros)));
}

static void start_record(struct sink *out, enum jitdump_type type, uint64_t body_size, uint64_t time)
{
    put_u32(out, type);
    put_u32(out, (uint32_t)(JITDUMP_RECORD_HEADER_SIZE + body_size));
    put_u64(out, time);
}

/* A thread id that does not fit gives way to the main thread's. */
static void put_ids_and_vma(struct sink *out, const struct jitdump_code *code)
{
    put_u32(out, code->pid);
    put_u32(out, code->tid <= INT32_MAX ? (uint32_t)code->tid : code->pid);
    put_u64(out, code->address);
}

void jitdump_write_header(struct sink *out, const struct jitdump_header *header)
{
    put_u32(out, JITDUMP_MAGIC);
    put_u32(out, FORMAT_VERSION);
    put_u32(out, JITDUMP_HEADER_SIZE);
    put_u32(out, header->machine);
    put_u32(out, 0);
    put_u32(out, header->pid);
    put_u64(out, header->time);
    put_u64(out, header->flags);
}

void jitdump_write_load(struct sink *out, uint64_t time, const struct jitdump_code *load)
{
    start_record(out, JITDUMP_LOAD, LOAD_FIELDS_SIZE + load->name.size + 1 + load->size, time);
    put_ids_and_vma(out, load);
    put_u64(out, load->address);
    put_u64(out, load->size);
    put_u64(out, load->index);
    put_string(out, load->name);
    if (load->instructions.size)
        sink_write(out, load->instructions);
    put_zeros(out, load->size - load->instructions.size);
}

void jitdump_write_move(struct sink *out, uint64_t time, const struct jitdump_code *move)
{
    start_record(out, JITDUMP_MOVE, MOVE_FIELDS_SIZE, time);
    put_ids_and_vma(out, move);
    put_u64(out, move->old_address);
    put_u64(out, move->address);
    put_u64(out, move->size);
    put_u64(out, move->index);
}

bool jitdump_write_lines(struct sink *out, uint64_t time, const struct jitdump_lines *lines)
{
    struct jitdump_lines rest = *lines;
    struct jitdump_line line;
    while (jitdump_next_line(&rest, &line))
        continue;
    if (cursor_overran(&rest.entries) || cursor_left(&rest.entries) > JITDUMP_MOST_PADDING)
        return false;
    uint64_t size = cursor_left(&lines->entries) - cursor_left(&rest.entries);
    start_record(out, JITDUMP_LINES, LINES_FIELDS_SIZE + size, time);
    put_u64(out, lines->address);
    put_u64(out, lines->count);
    for (rest = *lines; jitdump_next_line(&rest, &line);) {
        put_u64(out, line.address);
        put_u32(out, line.line);
        put_u32(out, line.column);
        put_string(out, line.file);
    }
    return true;
}

void jitdump_write_unwind(struct sink *out, uint64_t time, const struct jitdump_unwind *unwind)
{
    uint64_t size = unwind->frame.size + unwind->header.size;
    start_record(out, JITDUMP_UNWIND, UNWIND_FIELDS_SIZE + size, time);
    put_u64(out, size);
    put_u64(out, unwind->header.size);
    put_u64(out, unwind->mapped_size);
    sink_write(out, unwind->frame);
    sink_write(out, unwind->header);
}

void jitdump_write_close(struct sink *out, uint64_t time)
{
    start_record(out, JITDUMP_CLOSE, 0, time);
}
