/* Decodes jitdump records. Nothing in a dump says which layout it has, so each load and move is read both
 * ways, and the reading whose fields agree better wins. */
#include "formats/jitdump/record.h"

#define MODULE_HEADER_START "\x01\x0c\xff\xff"

enum {
    SMALLEST_LINE_ENTRY = 17,
    MODULE_HEADER_SIZE = 12,
};

/* What speaks for one reading of a record. */
enum fit {
    FIT_NONE = 0,
    FIT_SIZE = 1,      /* the fields fill the record */
    FIT_ADDRESSES = 2, /* `vma` repeats the address, as it does in every known runtime */
    FIT_BOTH = FIT_SIZE | FIT_ADDRESSES,
};

bool jitdump_is_dump(struct bytes contents)
{
    struct cursor in = cursor_over(contents, false);
    uint32_t magic = cursor_u32(&in);
    return magic == JITDUMP_MAGIC || magic == __builtin_bswap32(JITDUMP_MAGIC);
}

int jitdump_read_header(struct bytes contents, struct jitdump_header *header, struct error *err)
{
    if (!jitdump_is_dump(contents))
        return error_set(err, "is not a jitdump");
    struct cursor in = cursor_over(contents, false);
    in.swapped = cursor_u32(&in) != JITDUMP_MAGIC;
    header->swapped = in.swapped;
    header->version = cursor_u32(&in);
    header->size = cursor_u32(&in);
    header->machine = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint32_t));
    header->pid = cursor_u32(&in);
    header->time = cursor_u64(&in);
    header->flags = cursor_u64(&in);
    /* JITLink in LLVM 19 leaves them uninitialised. */
    if (header->flags > UINT32_MAX)
        header->flags = 0;
    if (cursor_overran(&in))
        return error_at(err, contents.size, "the jitdump is cut short in its header");
    if (header->size < JITDUMP_HEADER_SIZE || header->size > contents.size)
        return error_set(err, "the jitdump's header is damaged: it gives its own size as %u", header->size);
    return 0;
}

static void read_ids(struct cursor *in, enum jit_layout layout, struct jitdump_code *code)
{
    *code = (struct jitdump_code){.layout = layout, .pid = cursor_u32(in)};
    code->tid = cursor_u32(in);
    if (layout == JIT_LAYOUT_WIDE_TID)
        code->tid = cursor_u64(in);
}

static enum fit judge(const struct cursor *in, uint64_t vma, const struct jitdump_code *code)
{
    if (cursor_overran(in) || code->size > UINT32_MAX || code->address > UINT64_MAX - code->size)
        return FIT_NONE;
    return (cursor_left(in) <= JITDUMP_MOST_PADDING ? FIT_SIZE : 0) |
           (vma == code->address && vma ? FIT_ADDRESSES : 0);
}

static enum fit read_load(struct cursor in, enum jit_layout layout, struct jitdump_code *code)
{
    read_ids(&in, layout, code);
    uint64_t vma = cursor_u64(&in);
    code->address = cursor_u64(&in);
    code->size = cursor_u64(&in);
    code->index = cursor_u64(&in);
    code->name = cursor_string(&in);
    if (code->size <= cursor_left(&in))
        code->instructions = cursor_bytes(&in, code->size);
    return judge(&in, vma, code);
}

static enum fit read_move(struct cursor in, enum jit_layout layout, struct jitdump_code *code)
{
    read_ids(&in, layout, code);
    uint64_t vma = cursor_u64(&in);
    code->old_address = cursor_u64(&in);
    code->address = cursor_u64(&in);
    code->size = cursor_u64(&in);
    code->index = cursor_u64(&in);
    enum fit fit = judge(&in, vma, code);
    return cursor_left(&in) ? fit & ~FIT_SIZE : fit;
}

/* A record that reads better in the layout that is not allowed would give garbage in the other. */
static bool read_code(struct cursor in, enum jit_layout allowed, struct jitdump_record *record)
{
    enum fit best = FIT_NONE;
    for (enum jit_layout layout = JIT_LAYOUT_STANDARD; layout <= JIT_LAYOUT_WIDE_TID; layout++) {
        if (best == FIT_BOTH && allowed != layout)
            continue;
        struct jitdump_code code;
        enum fit fit =
            record->type == JITDUMP_LOAD ? read_load(in, layout, &code) : read_move(in, layout, &code);
        if (fit > best || (fit == best && allowed == layout)) {
            best = fit;
            record->code = code;
        }
    }
    record->is_certain = best == FIT_BOTH;
    return best != FIT_NONE && (allowed == JIT_LAYOUT_DETECT || allowed == record->code.layout);
}

static bool read_lines(struct cursor in, struct jitdump_lines *lines)
{
    lines->address = cursor_u64(&in);
    lines->count = cursor_u64(&in);
    lines->entries = in;
    return !cursor_overran(&in) && lines->count <= cursor_left(&in) / SMALLEST_LINE_ENTRY;
}

/* JITLink's header has no search table, and only gives the address of .eh_frame. No .eh_frame starts so. */
static void read_module_unwind(struct cursor in, uint64_t frame_size, struct jitdump_unwind *unwind)
{
    if (!bytes_equal(cursor_bytes(&in, strlen(MODULE_HEADER_START)), bytes_of_string(MODULE_HEADER_START)))
        return;
    unwind->module_frame_address = cursor_u64(&in);
    unwind->frame = cursor_bytes(&in, frame_size);
    unwind->header = (struct bytes){0};
}

/* The specification and JITLink put the header first. Other runtimes and perf itself put it last. */
static bool read_unwind(struct cursor in, struct jitdump_record *record)
{
    uint64_t size = cursor_u64(&in);
    uint64_t header_size = cursor_u64(&in);
    record->unwind.mapped_size = cursor_u64(&in);
    struct cursor data = in;
    record->unwind.frame = cursor_bytes(&in, size - header_size);
    record->unwind.header = cursor_bytes(&in, header_size);
    record->unwind.module_frame_address = 0;
    if (header_size == MODULE_HEADER_SIZE)
        read_module_unwind(data, size - header_size, &record->unwind);
    record->is_certain = header_size && cursor_left(&in) <= JITDUMP_MOST_PADDING;
    return !cursor_overran(&in);
}

bool jitdump_read_record(struct bytes input, bool swapped, enum jit_layout layout,
                         struct jitdump_record *record)
{
    struct cursor in = cursor_over(input, swapped);
    uint32_t type = cursor_u32(&in);
    uint64_t size = cursor_u32(&in);
    uint64_t time = cursor_u64(&in);
    struct cursor body = cursor_part(&in, size - JITDUMP_RECORD_HEADER_SIZE);
    if (cursor_overran(&in))
        return false;
    *record = (struct jitdump_record){.type = type, .time = time, .bytes = bytes_of(input.data, size)};
    switch (type) {
    case JITDUMP_LOAD:
    case JITDUMP_MOVE:
        return read_code(body, layout, record);
    case JITDUMP_LINES:
        return read_lines(body, &record->lines);
    case JITDUMP_CLOSE:
        return cursor_left(&body) <= JITDUMP_MOST_PADDING;
    case JITDUMP_UNWIND:
        return read_unwind(body, record);
    default:
        return true;
    }
}

bool jitdump_next_line(struct jitdump_lines *lines, struct jitdump_line *line)
{
    if (lines->count == 0)
        return false;
    lines->count--;
    line->address = cursor_u64(&lines->entries);
    line->line = cursor_u32(&lines->entries);
    line->column = cursor_u32(&lines->entries);
    line->file = cursor_string(&lines->entries);
    return !cursor_overran(&lines->entries);
}

const char *jit_layout_name(enum jit_layout layout)
{
    if (layout == JIT_LAYOUT_MIXED)
        return "mixed";
    return layout == JIT_LAYOUT_WIDE_TID ? "wide-tid" : "standard";
}
