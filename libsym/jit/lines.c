/* Decodes debug records into sorted tables, allowing for each runtime's quirks. */
#include "libsym/jit/lines.h"

#include "formats/base/sort.h"
#include "libsym/jit/names.h"

enum {
    ENTRY_FIELDS_SIZE = 16,
    RECORD_ALIGNMENT = 8,
    /* V8 and LLVM add the size of the ELF header that perf inject puts before the code. */
    ELF_HEADER_BIAS = 0x40,
    /* Node writes file names from memory that it has freed, so this much of their start is garbage. */
    CLOBBERED_SIZE = 16,
    FARTHEST_OUTSIDE_CODE = 0x1000,
};

struct decoder {
    struct jitdump_lines lines;
    struct bytes file;     /* the function's; if empty, the first entry's is taken */
    bool has_fixed_stride; /* every name is as long as `file`, whatever NULs it holds */
};

static bool fits_fixed_stride(const struct jitdump_lines *lines, struct bytes file)
{
    struct cursor in = lines->entries;
    cursor_array(&in, lines->count, ENTRY_FIELDS_SIZE + file.size + 1);
    return file.size && !cursor_overran(&in) && cursor_left(&in) < RECORD_ALIGNMENT;
}

static bool next_clobbered_entry(struct decoder *decoder, struct jitdump_line *entry)
{
    struct cursor *in = &decoder->lines.entries;
    entry->address = cursor_u64(in);
    entry->line = cursor_u32(in);
    entry->column = cursor_u32(in);
    entry->file = cursor_bytes(in, decoder->file.size);
    bool is_garbage = entry->file.size && memchr(entry->file.data, 0, entry->file.size);
    if (is_garbage &&
        bytes_equal(bytes_from(entry->file, CLOBBERED_SIZE), bytes_from(decoder->file, CLOBBERED_SIZE)))
        entry->file = decoder->file;
    return cursor_u8(in) == 0 && !cursor_overran(in);
}

/* False if the entries are out of step or out of order. */
static bool next_row(struct decoder *decoder, const struct jit_code *code, struct jit_line_row *row)
{
    struct jitdump_line entry;
    if (!(decoder->has_fixed_stride ? next_clobbered_entry(decoder, &entry)
                                    : jitdump_next_line(&decoder->lines, &entry)))
        return false;
    if (decoder->file.size == 0)
        decoder->file = entry.file;
    int64_t offset = (int64_t)(entry.address - decoder->lines.address);
    if (offset < row->offset ||
        (offset > FARTHEST_OUTSIDE_CODE && (uint64_t)(offset - FARTHEST_OUTSIDE_CODE) > code->size))
        return false;
    *row = (struct jit_line_row){offset, bytes_equal(entry.file, decoder->file) ? entry.line : 0};
    return true;
}

/* Nothing says whether a record is biased. False if its entries do not show it either. */
static bool remove_bias(struct jit_line_row *rows, uint32_t count, uint64_t code_size, bool is_v8)
{
    if (rows[0].offset < ELF_HEADER_BIAS)
        return true;
    const struct jit_line_row *last = &rows[count - 1];
    bool has_end_mark = last->line == 0 && (uint64_t)last->offset == code_size;
    if (!is_v8 && has_end_mark)
        return true;
    if (!is_v8 && rows[0].offset != ELF_HEADER_BIAS && (uint64_t)last->offset <= code_size)
        return false;
    for (uint32_t i = 0; i < count; i++)
        rows[i].offset -= ELF_HEADER_BIAS;
    return true;
}

/* Its records have no bias, and its names no file. */
static bool is_jsc(const struct jit_code *code)
{
    return bytes_start_with(code->name, JIT_JSC_PREFIX);
}

/* Adds a table, which is empty if the record cannot be trusted. */
static bool add_table(struct jit_line_cache *cache, const struct jit_code *code, struct bytes file,
                      bool is_v8)
{
    struct decoder decoder = {*code->lines, file, is_v8 && fits_fixed_stride(code->lines, file)};
    struct jit_line_table table = {.first_row = cache->rows.count};
    struct jit_line_row row = {.offset = -FARTHEST_OUTSIDE_CODE};
    uint32_t count = 0;
    for (; count < code->lines->count && next_row(&decoder, code, &row); count++) {
        if (!vector_push(&cache->rows, (struct jit_line_row){MAX(row.offset, 0), row.line}))
            return false;
    }
    if (count && count == code->lines->count && cursor_left(&decoder.lines.entries) < RECORD_ALIGNMENT &&
        (is_jsc(code) || remove_bias(cache->rows.items + table.first_row, count, code->size, is_v8))) {
        table.row_count = count;
        table.file = decoder.file;
    }
    cache->rows.count = table.first_row + table.row_count;
    return vector_push(&cache->tables, table);
}

static uint32_t line_at(const struct jit_line_cache *cache, const struct jit_line_table *table,
                        uint64_t offset)
{
    const struct jit_line_row *rows = table->row_count ? &cache->rows.items[table->first_row] : NULL;
    size_t begun = count_keys_up_to(rows, table->row_count, sizeof *rows, offset);
    return rows && begun ? rows[begun - 1].line : 0;
}

bool jit_add_line(struct jit_line_cache *cache, struct string_table *strings, const struct jit_code *code,
                  uint64_t offset, struct profile_function *function, struct profile_frame *frame)
{
    bool is_v8 = function->category == CATEGORY_JAVASCRIPT && !is_jsc(code);
    if (!code->lines || (is_v8 && function->file == EMPTY_STRING))
        return true;
    uint32_t index = index_map_get(&cache->table_by_record, (uintptr_t)code->lines, 0);
    if (index == NO_INDEX) {
        index = cache->tables.count;
        if (!add_table(cache, code, string_bytes(strings, function->file), is_v8) ||
            !index_map_put(&cache->table_by_record, (uintptr_t)code->lines, 0, index))
            return false;
    }
    const struct jit_line_table *table = &cache->tables.items[index];
    if (function->file == EMPTY_STRING)
        function->file = string_intern(strings, table->file);
    frame->line = line_at(cache, table, offset);
    return true;
}

void jit_line_cache_free(struct jit_line_cache *cache)
{
    vector_free(&cache->rows);
    vector_free(&cache->tables);
    index_map_free(&cache->table_by_record);
}
