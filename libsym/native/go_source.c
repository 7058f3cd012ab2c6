/* Go's table of functions as a symbol source. It overrules the file's symbols and DWARF for Go's own code, so
 * a program has the same names whether or not it was stripped. */
#include "libsym/native/go_unwind.h"
#include "libsym/native/symbol_source.h"

#define SUBJECT "its Go function table (.gopclntab) "

/* The image that was chosen when the binary was opened. */
static int describe_macho(const struct binary *binary, struct go_image *image, struct error *err)
{
    struct macho_slices slices;
    if (macho_list_slices(binary->files[BINARY_OWN].contents, &slices, err))
        return -1;
    for (uint32_t i = 0; i < slices.count; i++) {
        struct macho_image file;
        if (slices.count > 1 &&
            !(binary->build_id.size && build_id_matches(&binary->build_id, &slices.items[i].uuid)))
            continue;
        if (macho_image_open(&file, slices.items[i].contents, err))
            return -1;
        go_image_of_macho(image, &file);
        macho_image_close(&file);
        break;
    }
    return 0;
}

static int open_table(const struct binary *binary, struct go_table *table, struct error *err)
{
    struct go_image image = {0};
    if (binary->macho && describe_macho(binary, &image, err))
        return -1;
    bool may_have_one = binary->elf.handle ? go_image_of_elf(&image, &binary->elf) : image.is_marked;
    return may_have_one ? go_table_open(table, &image, err) : 0;
}

/* NULL for a binary without a usable one. A lack of memory is left in `binary->names`. */
static struct go_table *table_of(struct binary *binary)
{
    if (binary->has_sought_go_table)
        return binary->go_table;
    binary->has_sought_go_table = true;
    struct go_table table = {0};
    struct error err;
    if (open_table(binary, &table, &err)) {
        binary->names.out_of_memory |= err.code == ERROR_MEMORY;
        if (!binary->sources_problem)
            binary->sources_problem =
                arena_format(&binary->names, SUBJECT "%s, so it gives no names", err.message);
    } else if (table.function_count) {
        binary->go_table = arena_allocate(&binary->names, sizeof table);
    }
    if (binary->go_table)
        *binary->go_table = table;
    else
        go_table_close(&table);
    return binary->go_table;
}

/* Passes on what reading has met so far. False if memory ran out. */
static bool conclude(struct binary *binary)
{
    const struct go_table *table = binary->go_table;
    if (table && table->is_damaged && !binary->sources_problem)
        binary->sources_problem =
            SUBJECT "is damaged in places, which lose their names, lines or inlined calls";
    binary->names.out_of_memory |= table && table->out_of_memory;
    return !binary->names.out_of_memory;
}

/* Go's own linker lists C code too, by sections or by functions. A symbol says more of that. */
static bool add_symbols(struct binary *binary)
{
    struct go_table *table = table_of(binary);
    if (!table)
        return conclude(binary);
    uint64_t covered = 0;
    for (uint32_t i = 0; i < table->function_count; i++) {
        struct go_function function;
        if (!go_function_read(table, i, &function) || !function.lists[GO_FRAME_SIZES])
            continue;
        table->is_damaged |= function.address < covered;
        if (function.address < covered)
            continue;
        covered = function.address + function.room;
        struct symbol symbol = {.address = function.address - binary->base_address,
                                .size = go_function_size(table, &function),
                                .name = bytes_of_string(function.name),
                                .rank = UINT32_MAX};
        if (!vector_push(&binary->symbols, symbol))
            return false;
    }
    return symbol_table_finish(&binary->symbols) && conclude(binary);
}

static bool fill_stack(struct go_table *table, uint64_t address, struct arena *arena,
                       struct source_stack *stack)
{
    struct go_function function;
    struct go_frame found[DEEPEST_GO_INLINING];
    if (stack->count || !go_function_find(table, address, &function))
        return true;
    uint32_t count = go_frames_at(table, &function, address - function.address, found);
    if (count == 0)
        return true;
    struct source_frame *frames = arena_allocate(arena, count * sizeof *frames);
    if (!frames)
        return false;
    for (uint32_t i = 0; i < count; i++)
        frames[i] = (struct source_frame){found[i].function, found[i].file, found[i].line,
                                          .function_line = found[i].function_line};
    *stack = (struct source_stack){frames, count};
    return true;
}

/* We read no inlined calls from the oldest tables, so DWARF says more than they do. */
static bool yields_to_dwarf(const struct binary *binary)
{
    struct stored_dwarf dwarf = binary->format->dwarf(binary);
    return binary->go_table->version == GO_1_2 && dwarf_is_stored(&dwarf);
}

static bool find_frames(struct binary *binary, const struct source_query *query)
{
    struct go_table *table = table_of(binary);
    if (!table || yields_to_dwarf(binary))
        return conclude(binary);
    for (size_t i = 0; i < query->count; i++) {
        if (!fill_stack(table, binary->base_address + query->addresses[i], query->arena, &query->stacks[i]))
            return false;
    }
    return conclude(binary);
}

static bool has_frames(struct binary *binary)
{
    return table_of(binary) && !yields_to_dwarf(binary);
}

static const struct unwind_rule *unwind_rule(struct binary *binary, uint64_t address, struct arena *arena)
{
    struct go_table *table = table_of(binary);
    const struct unwind_rule *rule =
        table ? go_unwind_rule(table, binary->elf.architecture, binary->base_address + address, arena) : NULL;
    arena->out_of_memory |= !conclude(binary);
    return rule;
}

static void close_table(struct binary *binary)
{
    if (binary->go_table)
        go_table_close(binary->go_table);
}

const struct symbol_source native_go_source = {
    .add_symbols = add_symbols,
    .find_frames = find_frames,
    .has_frames = has_frames,
    .unwind_rule = unwind_rule,
    .close = close_table,
};
