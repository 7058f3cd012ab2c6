/* ELF as a symbol source. It gives a size to symbols that have none without stretching
 * them over other code. */
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "libsym/native/aliases.h"
#include "libsym/native/finder.h"
#include "libsym/native/symbol_source.h"

struct collector {
    struct binary *binary;
    symbol_table sizeless; /* each `size` reaches the end of the symbol's section */
    symbol_table stubs;
    bool has_local_functions;
};

/* A JIT's name, in a file from `perf inject`, may hold an @ too, as in a path. */
static size_t length_without_version(const char *name)
{
    size_t length = strcspn(name, "@ :");
    return name[length] == '@' ? length : strlen(name);
}

static bool collect(struct collector *collector, const struct elf_symbol *found)
{
    size_t length = length_without_version(found->name);
    struct symbol symbol = {
        .address = found->address - collector->binary->elf.base_address,
        .size = found->size,
        .name = bytes_of(found->name, length),
        .file = found->file,
        .rank = aliases_rank(found, bytes_of(found->name, length)),
    };
    collector->has_local_functions |= found->binding == BINDING_LOCAL && found->size;
    if (found->size)
        return vector_push(&collector->binary->symbols, symbol);
    symbol.size = found->section_end - MIN(found->address, found->section_end);
    return vector_push(&collector->sizeless, symbol);
}

static bool collect_table(struct collector *collector, const struct elf_file *file, uint32_t type)
{
    struct elf_symbol symbol;
    bool ok = true;
    for (struct elf_symbols table = elf_open_symbols(file, type); ok && elf_next_symbol(&table, &symbol);)
        ok = collect(collector, &symbol);
    return ok;
}

static uint64_t distance_to_next(const symbol_table *table, uint64_t address)
{
    uint32_t next = vector_count_up_to(table, address);
    return next < table->count ? table->items[next].address - address : UINT64_MAX;
}

/* The next symbol marks the end only if no function between has been stripped. Otherwise it takes the
 * unwind table to say where the function ends. */
static uint64_t size_to_give(const struct collector *collector, const struct symbol *symbol)
{
    struct binary *binary = collector->binary;
    if (symbol_table_find(&binary->symbols, symbol->address))
        return 0;
    uint64_t room = MIN(distance_to_next(&binary->symbols, symbol->address),
                        distance_to_next(&collector->sizeless, symbol->address));
    room = MIN(room, symbol->size);
    uint64_t start;
    uint64_t size;
    if (binary_unwind_bounds(binary, symbol->address, &start, &size))
        return MIN(room, start + size - symbol->address);
    return collector->has_local_functions ? room : 0;
}

static bool add_sizeless(struct collector *collector)
{
    symbol_table *sizeless = &collector->sizeless;
    if (!aliases_compare(sizeless))
        return false;
    for (uint32_t i = 0; i < sizeless->count; i++)
        sizeless->items[i].size = size_to_give(collector, &sizeless->items[i]);
    for (uint32_t i = 0; i < sizeless->count; i++) {
        if (!vector_push(&collector->binary->symbols, sizeless->items[i]))
            return false;
    }
    return symbol_table_finish(&collector->binary->symbols);
}

static bool collect_stub(void *context, const struct plt_stub *stub)
{
    struct collector *collector = context;
    struct binary *binary = collector->binary;
    uint64_t resolver = stub->resolver - binary->elf.base_address;
    const struct symbol *chooser = symbol_table_find(&binary->symbols, resolver);
    if (!stub->target && (!chooser || chooser->address != resolver))
        return true;
    struct bytes target = stub->target ? bytes_of_string(stub->target) : chooser->name;
    const char *name = arena_format(&binary->names, "%.*s@plt", (int)MIN(target.size, LONGEST_NAME),
                                    (const char *)target.data);
    return name &&
           vector_push(&collector->stubs, (struct symbol){.address = stub->address - binary->elf.base_address,
                                                          .size = stub->size,
                                                          .name = bytes_of_string(name),
                                                          .rank = UINT32_MAX});
}

static bool add_stubs(struct collector *collector)
{
    struct binary *binary = collector->binary;
    bool ok = elf_visit_plt_stubs(&binary->elf, collect_stub, collector);
    for (uint32_t i = 0; ok && i < collector->stubs.count; i++)
        ok = vector_push(&binary->symbols, collector->stubs.items[i]);
    vector_free(&collector->stubs);
    return ok && symbol_table_finish(&binary->symbols);
}

static bool add_symbols(struct binary *binary)
{
    if (binary->format != &native_elf_source)
        return true;
    struct collector collector = {.binary = binary};
    const struct elf_file *full =
        elf_has_section_of_type(&binary->debug, SHT_SYMTAB) ? &binary->debug : &binary->elf;
    bool ok = collect_table(&collector, full, SHT_SYMTAB) &&
              collect_table(&collector, &binary->elf, SHT_DYNSYM) && aliases_compare(&binary->symbols) &&
              symbol_table_finish(&binary->symbols) && add_stubs(&collector) && add_sizeless(&collector);
    vector_free(&collector.sizeless);
    return ok;
}

static void describe(struct binary *binary)
{
    binary->format = &native_elf_source;
    binary->files[BINARY_OWN].contents = binary->elf.contents;
    binary->build_id = binary->elf.build_id;
    binary->base_address = binary->elf.base_address;
}

static int open_file(struct binary *binary, int descriptor, struct image_choice choice, struct error *err)
{
    (void)choice;
    int status = elf_file_open(&binary->elf, descriptor, err);
    describe(binary);
    return status;
}

int binary_open_memory(struct binary *binary, struct bytes contents, struct error *err)
{
    *binary = (struct binary){0};
    char *copy = arena_copy(&binary->names, contents);
    if (copy ? elf_file_open_memory(&binary->elf, bytes_of(copy, contents.size), err) : error_memory(err)) {
        binary_close(binary);
        return -1;
    }
    describe(binary);
    return 0;
}

static int attach(struct binary *binary, enum binary_role role, int descriptor, struct error *err)
{
    struct elf_file file;
    if (elf_file_open(&file, descriptor, err))
        return -1;
    struct elf_file *place = role == BINARY_DEBUG ? &binary->debug : &binary->supplement;
    elf_file_close(place);
    *place = file;
    binary->files[role].contents = file.contents;
    return 0;
}

static bool code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    if (!elf_code_address(&binary->elf, file_offset, address))
        return false;
    *address -= binary->base_address;
    return true;
}

static struct bytes code_at(const struct binary *binary, uint64_t address, enum architecture *architecture)
{
    struct bytes code = elf_loaded_bytes(&binary->elf, binary->base_address + address);
    uint64_t found;
    bool is_code = code.size &&
                   code_address(binary, (uint64_t)(code.data - binary->elf.contents.data), &found) &&
                   found == address;
    *architecture = binary->elf.architecture;
    return is_code ? code : bytes_of("", 0);
}

static bool list_code(const struct binary *binary, region_list *regions)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < binary->elf.segments.count; i++) {
        const struct elf_segment *segment = &binary->elf.segments.items[i];
        if (segment->is_executable && segment->file_size)
            ok = vector_push(
                regions, (struct gsym_region){segment->file_offset, segment->address, segment->file_size});
    }
    return ok;
}

static struct stored_dwarf dwarf(const struct binary *binary)
{
    return elf_stored_dwarf(binary->debug.handle ? &binary->debug : &binary->elf, "");
}

static void close_files(struct binary *binary)
{
    elf_file_close(&binary->supplement);
    elf_file_close(&binary->debug);
    elf_file_close(&binary->elf);
}

const struct symbol_source native_elf_source = {
    .recognises = elf_is_elf,
    .open = open_file,
    .attach = attach,
    .code_address = code_address,
    .code_at = code_at,
    .list_code = list_code,
    .function_bounds = binary_unwind_bounds,
    .dwarf = dwarf,
    .has_turned_guid = true,
    .find_files = finder_seek_elf_debug_files,
    .add_symbols = add_symbols,
    .close = close_files,
};
