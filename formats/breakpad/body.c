/* Reads one function's line and INLINE records, and finds the frames at an address. */
#include "formats/breakpad/records.h"

#include <sys/param.h>

#include "formats/base/index_map.h"
#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/base/text.h"

/* A line record, or one range of an inlined call with the place that calls it. */
struct piece {
    uint64_t key; /* its depth, 0 for a line, and then its offset in the function */
    uint32_t size;
    uint32_t line;
    struct breakpad_name *file;   /* or NULL */
    struct breakpad_name *origin; /* likewise */
};

struct breakpad_body {
    const char *name;
    const char *file;
    uint32_t count;
    struct piece pieces[]; /* by key */
};

struct body_reader {
    struct breakpad_file *file;
    const struct breakpad_function *function;
    VECTOR(struct piece) pieces;
    bool out_of_memory;
};

static struct breakpad_name *find_name(const breakpad_names *list, uint32_t number)
{
    uint32_t index = number ? vector_count_up_to(list, number - 1) : 0;
    return index < list->count && list->items[index].number == number ? &list->items[index] : NULL;
}

static struct breakpad_name *take_name(struct breakpad_file *file, const breakpad_names *list,
                                       struct cursor *fields)
{
    uint32_t number = breakpad_decimal(fields);
    struct breakpad_name *name = find_name(list, number);
    if (!name && number != NO_INDEX && !cursor_overran(fields))
        breakpad_note_problem(file, fields->start, "refers to a FILE or an INLINE_ORIGIN that is not there");
    return name;
}

/* A function in several parts has a FUNC record for each, and each may list the calls of all. */
static void add_piece(struct body_reader *reader, uint32_t depth, struct breakpad_range range,
                      struct piece piece)
{
    const struct breakpad_function *function = reader->function;
    uint64_t start = MAX(range.address, function->address);
    uint64_t end = MIN(range.address + range.size, function->address + function->size);
    if (start >= end)
        return;
    piece.key = pair_key(depth, (uint32_t)(start - function->address));
    piece.size = (uint32_t)(end - start);
    reader->out_of_memory |= !vector_push(&reader->pieces, piece);
}

static uint32_t read_line_number(struct cursor *fields)
{
    uint32_t line = breakpad_decimal(fields);
    return line == NO_INDEX ? 0 : line;
}

static void read_line(struct body_reader *reader, struct cursor *fields)
{
    struct breakpad_range range = breakpad_range(fields);
    struct piece piece = {.line = read_line_number(fields)};
    piece.file = take_name(reader->file, &reader->file->files, fields);
    if (cursor_left(fields))
        cursor_fail(fields);
    if (!cursor_overran(fields))
        add_piece(reader, 0, range, piece);
}

/* The old form lacks the call's file, and so has an odd number of fields. */
static bool has_call_file(struct cursor fields)
{
    size_t count = 0;
    while (text_read_word(&fields).size)
        count++;
    return count % 2 == 0;
}

static void read_inline(struct body_reader *reader, struct cursor *fields)
{
    struct breakpad_file *file = reader->file;
    bool has_file = has_call_file(*fields);
    uint32_t level = breakpad_decimal(fields);
    struct piece piece = {.line = read_line_number(fields)};
    piece.file = has_file ? take_name(file, &file->files, fields) : NULL;
    piece.origin = take_name(file, &file->origins, fields);
    if (level >= DEEPEST_BREAKPAD_INLINE)
        cursor_fail(fields);
    do {
        struct breakpad_range range = breakpad_range(fields);
        if (!cursor_overran(fields))
            add_piece(reader, level + 1, range, piece);
    } while (cursor_left(fields));
}

/* Without one of the calls, the lines inside it would be put in its caller. */
static void read_pieces(struct body_reader *reader)
{
    struct cursor fields;
    for (struct cursor in = cursor_over(reader->function->text, false); cursor_left(&in);) {
        enum breakpad_record kind = breakpad_next_record(&in, &fields);
        if (kind == RECORD_LINE)
            read_line(reader, &fields);
        else if (kind == RECORD_INLINE)
            read_inline(reader, &fields);
        if (cursor_overran(&fields) && kind == RECORD_INLINE) {
            breakpad_note_problem(reader->file, fields.start, "cannot be read, so its function has no lines");
            reader->pieces.count = 0;
            return;
        }
        if (cursor_overran(&fields))
            breakpad_note_problem(reader->file, fields.start, "cannot be read, and is skipped");
    }
}

static const struct piece *piece_at(const struct breakpad_body *body, uint32_t depth, uint32_t offset)
{
    uint64_t key = pair_key(depth, offset);
    size_t count = count_keys_up_to(body->pieces, body->count, sizeof *body->pieces, key);
    const struct piece *piece = count ? &body->pieces[count - 1] : NULL;
    return piece && key - piece->key < piece->size ? piece : NULL;
}

static const char *text_of(struct breakpad_file *file, struct breakpad_name *name)
{
    if (name && !name->text && name->spelt.size)
        name->text = arena_copy(&file->arena, name->spelt);
    return name ? name->text : NULL;
}

/* No record gives a function's file. It is taken to be that of its first code. */
static struct breakpad_name *first_file(const struct breakpad_body *body)
{
    for (uint32_t i = 0; i < body->count && body->pieces[i].key <= UINT32_MAX; i++) {
        const struct piece *call = piece_at(body, 1, (uint32_t)body->pieces[i].key);
        struct breakpad_name *file = call ? call->file : body->pieces[i].file;
        if (file)
            return file;
    }
    return NULL;
}

static struct breakpad_body *read_body(struct breakpad_file *file, const struct breakpad_function *function)
{
    struct body_reader reader = {.file = file, .function = function};
    read_pieces(&reader);
    size_t size = reader.pieces.count * sizeof(struct piece);
    bool ok = !reader.out_of_memory && vector_sort_by_key(&reader.pieces);
    struct breakpad_body *body = ok ? arena_allocate(&file->arena, sizeof *body + size) : NULL;
    if (body && size)
        memcpy(body->pieces, reader.pieces.items, size);
    if (body) {
        body->count = reader.pieces.count;
        body->name = function->name.size ? arena_copy(&file->arena, function->name) : NULL;
        body->file = text_of(file, first_file(body));
    }
    vector_free(&reader.pieces);
    return body;
}

uint32_t breakpad_find_frames(struct breakpad_file *file, struct breakpad_function *function,
                              uint64_t address, struct breakpad_frame *frames)
{
    if (!function->body)
        function->body = read_body(file, function);
    const struct breakpad_body *body = function->body;
    if (!body)
        return 0;
    uint32_t offset = (uint32_t)(address - function->address);
    uint32_t count = 1;
    struct breakpad_frame *frame = frames;
    *frame = (struct breakpad_frame){.function = body->name, .function_file = body->file};
    for (const struct piece *call; (call = piece_at(body, count, offset)); count++) {
        frame->file = call->file ? text_of(file, call->file) : frame->function_file;
        frame->line = call->line;
        *++frame = (struct breakpad_frame){.function = text_of(file, call->origin)};
        if (call->origin)
            frame->function_file = text_of(file, find_name(&file->files, call->origin->file));
    }
    const struct piece *line = piece_at(body, 0, offset);
    if (line) {
        frame->file = text_of(file, line->file);
        frame->line = line->line;
    }
    return file->arena.out_of_memory ? 0 : count;
}
