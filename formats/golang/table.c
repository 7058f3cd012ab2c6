/* Reads the table's header, its index and the record of each function. */
#include "formats/golang/golang.h"

#include "formats/base/text.h"

enum {
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_STACK_POINTER = 2,
    /* Places among a function's further lists, and among its further data. */
    INLINED_CALLS_PLACE = 2,
    INLINE_TREE_PLACE = 3,
};

uint64_t go_read_word(const struct go_table *table, struct cursor *in)
{
    return table->word_size == sizeof(uint64_t) ? cursor_u64(in) : cursor_u32(in);
}

/* Addresses and offsets were whole words before 1.18. */
static uint64_t read_field(const struct go_table *table, struct cursor *in)
{
    return table->version >= GO_1_18 ? cursor_u32(in) : go_read_word(table, in);
}

static size_t field_size(const struct go_table *table)
{
    return table->version >= GO_1_18 ? sizeof(uint32_t) : table->word_size;
}

static bool read_magic(struct go_table *table, struct cursor *in)
{
    static const uint32_t magics[] = {
        [GO_1_2] = 0xfffffffb, [GO_1_16] = 0xfffffffa, [GO_1_18] = 0xfffffff0, [GO_1_20] = 0xfffffff1};
    uint32_t magic = cursor_u32(in);
    for (enum go_version version = 0; version < COUNT_OF(magics); version++) {
        if (magic == magics[version] || magic == __builtin_bswap32(magics[version])) {
            table->version = version;
            table->swapped = in->swapped = magic != magics[version];
            return true;
        }
    }
    return false;
}

/* All offsets count from the header. The index follows that, and then comes the offset of the files. */
static void read_old_parts(struct go_table *table, struct cursor *in, struct bytes contents)
{
    table->names = table->files = table->values = table->functions = contents;
    table->index = cursor_array(in, 2 * (uint64_t)table->function_count + 1, table->word_size);
    table->unit_files = bytes_from(contents, cursor_u32(in));
}

/* Each part ends where the next starts. */
static void read_parts(struct go_table *table, struct cursor *in, struct bytes contents)
{
    go_read_word(table, in); /* the number of files */
    if (table->version >= GO_1_18)
        go_read_word(table, in); /* the start of the code, which 1.26 leaves out */
    struct bytes *parts[] = {&table->names, &table->unit_files, &table->files, &table->values};
    struct cursor whole = cursor_over(contents, table->swapped);
    cursor_skip(&whole, go_read_word(table, in));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = cursor_bytes(&whole, go_read_word(table, in) - cursor_offset(&whole));
    table->functions = bytes_from(contents, cursor_offset(&whole));
    table->index = cursor_array(&whole, 2 * (uint64_t)table->function_count + 1, field_size(table));
    if (cursor_overran(&whole))
        cursor_fail(in);
}

bool go_table_start(struct go_table *table, struct bytes contents)
{
    *table = (struct go_table){0};
    struct cursor in = cursor_over(contents, false);
    if (!read_magic(table, &in) || cursor_u16(&in) != 0)
        return false;
    table->instruction_size = cursor_u8(&in);
    table->word_size = cursor_u8(&in);
    uint64_t count = go_read_word(table, &in);
    if ((table->instruction_size != 1 && table->instruction_size != 2 && table->instruction_size != 4) ||
        (table->word_size != 4 && table->word_size != 8) || count == 0 || count >= NO_INDEX)
        return false;
    table->function_count = (uint32_t)count;
    if (table->version == GO_1_2)
        read_old_parts(table, &in, contents);
    else
        read_parts(table, &in, contents);
    return !cursor_overran(&in);
}

void go_table_close(struct go_table *table)
{
    vector_free(&table->runs);
    index_map_free(&table->runs_by_list);
}

static struct cursor index_row(const struct go_table *table, uint32_t number)
{
    return cursor_over(bytes_from(table->index, 2 * field_size(table) * number), table->swapped);
}

uint64_t go_function_address(const struct go_table *table, uint32_t number)
{
    struct cursor in = index_row(table, number);
    return table->text_address + read_field(table, &in);
}

const char *go_string_at(struct go_table *table, struct bytes strings, uint32_t offset)
{
    struct cursor before = cursor_over(bytes_slice(strings, (uint64_t)offset - 1, 1), false);
    struct cursor in = cursor_over(bytes_slice(strings, offset, LONGEST_NAME), false);
    struct bytes text = cursor_string(&in);
    /* The oldest tables have their strings among other things. */
    if (!cursor_overran(&in) && (table->version == GO_1_2 || cursor_u8(&before) == 0))
        return (const char *)text.data;
    table->is_damaged = true;
    return NULL;
}

/* In 1.16 the data are pointers, at their natural alignment. */
static struct bytes read_inline_tree(const struct go_table *table, struct cursor *in, uint8_t data_count)
{
    cursor_skip(in, -cursor_offset(in) % field_size(table));
    struct cursor data = cursor_items(in, data_count, field_size(table));
    cursor_skip(&data, INLINE_TREE_PLACE * field_size(table));
    uint64_t place = read_field(table, &data);
    return bytes_from(table->inline_trees,
                      cursor_overran(&data) ? UINT64_MAX : place - table->inline_trees_address);
}

/* What 1.16 added, or first kept in one place. */
static void read_later_fields(const struct go_table *table, struct cursor *in, struct go_function *function)
{
    uint32_t list_count = cursor_u32(in);
    function->first_unit_file = cursor_u32(in);
    function->line = table->version >= GO_1_20 ? cursor_u32(in) : 0;
    cursor_u8(in); /* its kind, whose numbers change with each release */
    uint8_t flags = cursor_u8(in);
    cursor_u8(in);
    uint8_t data_count = cursor_u8(in);
    function->is_top_frame = flags & FLAG_TOP_FRAME;
    function->writes_stack_pointer = flags & FLAG_WRITES_STACK_POINTER;
    struct cursor lists = cursor_items(in, list_count, sizeof(uint32_t));
    cursor_skip(&lists, INLINED_CALLS_PLACE * sizeof(uint32_t));
    function->lists[GO_INLINED_CALLS] = cursor_u32(&lists);
    function->inline_tree = read_inline_tree(table, in, data_count);
}

/* Go's names are UTF-8 without controls, so any other is damage. */
static bool is_text(const char *name)
{
    uint32_t character;
    for (struct bytes rest = bytes_of_string(name); rest.size;) {
        size_t length = text_decode_utf8(rest, &character);
        if (length == 0 || character < ' ')
            return false;
        rest = bytes_from(rest, length);
    }
    return true;
}

bool go_function_read(struct go_table *table, uint32_t number, struct go_function *function)
{
    struct cursor row = index_row(table, number);
    uint64_t start = read_field(table, &row);
    struct cursor in = cursor_over(bytes_from(table->functions, read_field(table, &row)), table->swapped);
    uint64_t end = read_field(table, &row);
    *function =
        (struct go_function){.number = number, .address = table->text_address + start, .room = end - start};
    bool is_sound = read_field(table, &in) == start && start <= end &&
                    function->address >= go_function_address(table, 0) &&
                    table->text_address + end <= go_function_address(table, table->function_count);
    function->name = go_string_at(table, table->names, cursor_u32(&in));
    cursor_skip(&in, 2 * sizeof(uint32_t)); /* the size of its arguments, and where a panic resumes it */
    for (enum go_list list = GO_FRAME_SIZES; list <= GO_LINES; list++)
        function->lists[list] = cursor_u32(&in);
    if (table->version >= GO_1_16)
        read_later_fields(table, &in, function);
    is_sound &= function->name && is_text(function->name) && !cursor_overran(&in);
    table->is_damaged |= !is_sound;
    return is_sound;
}

bool go_function_find(struct go_table *table, uint64_t address, struct go_function *function)
{
    uint32_t low = 0;
    for (uint32_t high = table->function_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (go_function_address(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && go_function_read(table, low - 1, function) && address - function->address < function->room;
}
