/* Breakpad's symbol files as a symbol source. */
#include "libsym/native/breakpad.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "libsym/native/placement.h"
#include "libsym/native/respell.h"
#include "libsym/native/symbol_source.h"
#include "libsym/native/verify.h"

bool breakpad_stands_in(const struct binary *binary)
{
    return binary->format == &native_breakpad_source;
}

struct breakpad_id breakpad_id_of(const struct binary *binary)
{
    if (breakpad_stands_in(binary))
        return binary->breakpad->header.id;
    struct build_id id = verify_short_id(binary);
    return (struct breakpad_id){.guid = id.size && binary->format->has_turned_guid && !binary->has_plain_guid
                                            ? verify_turn_guid(id)
                                            : id};
}

/* What the binary itself would give. A Windows binary has no such id, and gets its PDB file's GUID. */
static struct build_id build_id_in(const struct breakpad_header *header)
{
    static const char *const not_elf[] = {"mac", "Mac", "ios", "iOS", "windows", "Windows"};
    for (size_t i = 0; i < COUNT_OF(not_elf); i++) {
        if (bytes_start_with(header->system, not_elf[i]))
            return header->id.guid;
    }
    if (header->code_id.size || header->id.guid.size == 0)
        return header->code_id;
    return verify_turn_guid(header->id.guid);
}

static int attach(struct binary *binary, enum binary_role role, int descriptor, struct error *err)
{
    struct breakpad_source *source = arena_allocate(&binary->names, sizeof *source);
    if (source ? file_map_descriptor(descriptor, &source->mapped, err) : error_memory(err))
        return -1;
    if (binary->breakpad ? error_set(err, "cannot be added to a Breakpad symbol file")
                         : breakpad_read_header(source->mapped.bytes, &source->header, err)) {
        file_unmap(&source->mapped);
        return -1;
    }
    binary->breakpad = source;
    binary->files[role].contents = source->mapped.bytes;
    return 0;
}

/* An id settles it, where one is asked for. */
static int check_architecture(struct binary *binary, struct image_choice choice, struct error *err)
{
    const char *name = arena_copy(&binary->names, binary->breakpad->header.architecture);
    if (!name)
        return error_memory(err);
    enum architecture wanted = architecture_named(choice.architecture);
    enum architecture found = architecture_named(name);
    if (!choice.uuid && wanted != ARCHITECTURE_OTHER && found != ARCHITECTURE_OTHER && wanted != found)
        return error_set(err, "is not built for %s", choice.architecture);
    return 0;
}

static int open_file(struct binary *binary, int descriptor, struct image_choice choice, struct error *err)
{
    if (attach(binary, BINARY_OWN, descriptor, err))
        return -1;
    binary->build_id = build_id_in(&binary->breakpad->header);
    return check_architecture(binary, choice, err);
}

struct breakpad_file *breakpad_file_of(struct binary *binary)
{
    struct breakpad_source *source = binary->breakpad;
    if (!source->is_indexed)
        source->out_of_memory = !breakpad_index(&source->file, source->mapped.bytes);
    source->is_indexed = true;
    return source->out_of_memory ? NULL : &source->file;
}

static bool code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    if (binary->has_code_shift)
        *address = file_offset + binary->code_shift;
    return binary->has_code_shift;
}

/* The ELF header is at 0. What claims to be there is code that the linker discarded. */
static void widen(struct code_extent_in_image *extent, uint64_t address, uint64_t size)
{
    if (address == 0)
        return;
    extent->start = MIN(extent->start, address);
    extent->end = MAX(extent->end, address + size);
}

static void widen_to_all(struct code_extent_in_image *extent, const breakpad_functions *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        widen(extent, list->items[i].address, MAX(list->items[i].size, 1));
}

/* PUBLIC records are the last resort, since one may be of data. */
int breakpad_stand_in(struct binary *binary, const struct module_identity *identity, struct error *err)
{
    if (identity->build_id.size)
        binary->build_id = identity->build_id;
    if (identity->mapped_size == 0)
        return 0;
    const struct breakpad_file *file = breakpad_file_of(binary);
    if (!file)
        return error_memory(err);
    struct code_extent_in_image extents[2] = {{UINT64_MAX, 0}};
    widen_to_all(&extents[0], &file->functions);
    for (uint32_t i = 0; i < file->code_ranges.count; i++)
        widen(&extents[0], file->code_ranges.items[i].address, file->code_ranges.items[i].size);
    extents[1] = extents[0];
    widen_to_all(&extents[1], &file->publics);
    return placement_settle(binary, identity, extents, COUNT_OF(extents), file->code_ranges.count > 0, err);
}

static const char *function_name(struct arena *arena, const char *name)
{
    const char *respelt = name ? respell_rust(arena, bytes_of_string(name)) : NULL;
    return respelt ? respelt : name;
}

static bool find_stack(struct breakpad_file *file, uint64_t address, struct arena *arena,
                       struct source_stack *stack)
{
    struct breakpad_function *function = breakpad_function_at(file, address);
    if (!function)
        return true;
    struct breakpad_frame found[DEEPEST_BREAKPAD_INLINE + 1];
    uint32_t count = breakpad_find_frames(file, function, address, found);
    struct source_frame *frames = count ? arena_allocate(arena, count * sizeof *frames) : NULL;
    if (!frames)
        return false;
    for (uint32_t i = 0; i < count; i++)
        frames[count - 1 - i] = (struct source_frame){.function = function_name(arena, found[i].function),
                                                      .file = found[i].file,
                                                      .line = found[i].line,
                                                      .function_file = found[i].function_file};
    *stack = (struct source_stack){frames, count};
    return !arena->out_of_memory;
}

static bool find_frames(struct binary *binary, const struct source_query *query)
{
    if (!binary->breakpad)
        return true;
    struct breakpad_file *file = breakpad_file_of(binary);
    bool ok = file != NULL;
    for (size_t i = 0; ok && i < query->count; i++)
        ok = query->stacks[i].count || find_stack(file, query->addresses[i], query->arena, &query->stacks[i]);
    return ok;
}

static bool has_frames(struct binary *binary)
{
    return binary->breakpad != NULL;
}

bool breakpad_warn(const struct binary *binary, const char *subject, struct report *report)
{
    const char *problem = binary && binary->breakpad ? binary->breakpad->file.problem : NULL;
    if (!problem)
        return false;
    const char *path = binary->files[breakpad_stands_in(binary) ? BINARY_OWN : BINARY_BREAKPAD].path;
    report_warn(report, WARNING_SYMBOL_FILE_DAMAGED, "%s%s: %s", path ? "" : "the symbol file of ",
                path ? path : subject, problem);
    return true;
}

static void warn(struct module_table *table, uint32_t index)
{
    const struct module *module = &table->modules.items[index];
    breakpad_warn(module->binary, module->name, table->report);
}

static void close_file(struct binary *binary)
{
    if (!binary->breakpad)
        return;
    breakpad_free(&binary->breakpad->file);
    file_unmap(&binary->breakpad->mapped);
}

const struct symbol_source native_breakpad_source = {
    .recognises = breakpad_is_symbol_file,
    .open = open_file,
    .attach = attach,
    .code_address = code_address,
    .find_files = breakpad_seek_for,
    .add_symbols = breakpad_add_symbols,
    .find_frames = find_frames,
    .has_frames = has_frames,
    .stand_in = breakpad_stand_in,
    .close = close_file,
    .warn = warn,
};
