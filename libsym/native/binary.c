/* Reads a binary's symbols and unwind table when they are first needed. */
#include "libsym/native/binary.h"

#include <unistd.h>

#include "formats/elf/dwarf.h"
#include "formats/macho/macho.h"
#include "libsym/native/elf_symbols.h"
#include "libsym/native/macho_binary.h"

enum {
    PLT_HEADER_SIZE = 32,
};

bool binary_is_recognised(struct bytes contents)
{
    return elf_is_elf(contents) || macho_is_macho(contents);
}

static void describe_elf(struct binary *binary)
{
    binary->build_id = binary->elf.build_id;
    binary->base_address = binary->elf.base_address;
}

static int open_by_format(struct binary *binary, int descriptor, struct image_choice choice,
                          struct error *err)
{
    uint8_t start[8];
    ssize_t size = pread(descriptor, start, sizeof start, 0);
    if (size < 0 || fstat(descriptor, &binary->status))
        return error_system(err, "cannot read");
    if (macho_is_macho(bytes_of(start, (size_t)size)))
        return macho_binary_open(binary, descriptor, choice, err);
    if (bytes_start_with(bytes_of(start, (size_t)size), "MZ"))
        return error_set(err, "is a PE file, which is not read; for a .NET assembly, record with "
                              "DOTNET_ReadyToRun=0, so that the JIT compiles and names its code");
    if (elf_file_open(&binary->elf, descriptor, err))
        return -1;
    describe_elf(binary);
    return 0;
}

int binary_open(struct binary *binary, int descriptor, const char *path, struct image_choice choice,
                struct error *err)
{
    *binary = (struct binary){.path = strdup(path)};
    if (!binary->path)
        return error_memory(err);
    if (open_by_format(binary, descriptor, choice, err) == 0)
        return 0;
    binary_close(binary);
    return -1;
}

int binary_open_memory(struct binary *binary, struct bytes contents, struct error *err)
{
    *binary = (struct binary){0};
    char *copy = arena_copy(&binary->names, contents);
    if (copy ? elf_file_open_memory(&binary->elf, bytes_of(copy, contents.size), err) : error_memory(err)) {
        binary_close(binary);
        return -1;
    }
    describe_elf(binary);
    return 0;
}

bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    if (binary->macho)
        return macho_binary_code_address(binary, file_offset, address);
    if (!elf_code_address(&binary->elf, file_offset, address))
        return false;
    *address -= binary->elf.base_address;
    return true;
}

const struct eh_frame *binary_unwind_table(struct binary *binary)
{
    struct eh_frame_sections sections;
    if (!binary->has_read_unwind_table && elf_unwind_sections(&binary->elf, &sections))
        binary->unwind_table = eh_frame_open(&sections);
    binary->has_read_unwind_table = true;
    return binary->unwind_table;
}

static bool is_in_plt(const struct binary *binary, uint64_t address)
{
    GElf_Shdr section;
    if (!elf_find_section(&binary->elf, ".plt", &section) || address - section.sh_addr >= section.sh_size)
        return false;
    /* Where there is lazy binding, the table starts with code that pushes registers. */
    return address - section.sh_addr >= PLT_HEADER_SIZE ||
           !elf_has_section_of_type(&binary->elf, SHT_DYNAMIC);
}

const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena)
{
    if (binary->macho)
        return NULL;
    address += binary->elf.base_address;
    const struct unwind_rule *rule =
        unwind_rule_from_table(binary->elf.architecture, binary_unwind_table(binary), address, arena);
    const struct unwind_rule *stub = rule ? NULL : unwind_rule_stub(binary->elf.architecture);
    return stub && is_in_plt(binary, address) ? stub : rule;
}

const symbol_table *binary_symbols(struct binary *binary)
{
    if (!binary->has_read_symbols)
        binary->has_read_symbols = binary->macho ? read_macho_symbols(binary) : read_elf_symbols(binary);
    return binary->has_read_symbols ? &binary->symbols : NULL;
}

static bool open_sources(struct binary *binary)
{
    struct stored_dwarf stored =
        binary->macho ? macho_binary_dwarf(binary)
                      : elf_stored_dwarf(binary->debug.handle ? &binary->debug : &binary->elf, "");
    if (!dwarf_is_stored(&stored))
        return true;
    struct stored_dwarf supplement = elf_stored_dwarf(&binary->supplement, "");
    binary->sources = dwarf_sources_open(&stored, binary->supplement.handle ? &supplement : NULL,
                                         binary->debug.handle ? binary->debug_path : binary->path);
    return binary->sources != NULL;
}

bool binary_has_debug_file(const struct binary *binary)
{
    if (!binary->macho)
        return binary->debug.handle != NULL;
    struct stored_dwarf stored = macho_binary_dwarf(binary);
    return dwarf_is_stored(&stored);
}

bool binary_find_sources(struct binary *binary, const uint64_t *addresses, size_t count, unsigned jobs,
                         struct arena *arena, struct source_stack *stacks)
{
    if (!binary->has_opened_sources && !open_sources(binary))
        return false;
    binary->has_opened_sources = true;
    for (size_t i = 0; i < count; i++)
        stacks[i] = (struct source_stack){0};
    return !binary->sources ||
           dwarf_sources_find(binary->sources, binary->base_address, addresses, count, jobs, arena, stacks);
}

const char *binary_sources_problem(const struct binary *binary)
{
    return binary->sources ? dwarf_sources_problem(binary->sources) : NULL;
}

void binary_close(struct binary *binary)
{
    if (binary->sources)
        dwarf_sources_close(binary->sources);
    eh_frame_close(binary->unwind_table);
    vector_free(&binary->symbols);
    elf_file_close(&binary->supplement);
    elf_file_close(&binary->debug);
    elf_file_close(&binary->elf);
    arena_free(&binary->names);
    macho_binary_close(binary->macho);
    free(binary->supplement_path);
    free(binary->debug_path);
    free(binary->path);
    *binary = (struct binary){0};
}
