/* Reads the code symbols of an ELF file. */
#include "formats/elf/elf_file.h"

#include <sys/param.h>

#include "formats/base/limits.h"

enum {
    VERSION_IS_HIDDEN = 0x8000,
};

static Elf_Scn *section_of_type(const struct elf_file *file, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->handle, section));) {
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    }
    return NULL;
}

bool elf_has_section_of_type(const struct elf_file *file, uint32_t type)
{
    GElf_Shdr header;
    return section_of_type(file, type, &header) != NULL;
}

const char *elf_symbol_name(const struct elf_file *file, size_t section, const GElf_Sym *symbol)
{
    return section == SHN_UNDEF ? elf_name_at(file->loader_tables.names, symbol->st_name)
                                : elf_strptr(file->handle, section, symbol->st_name);
}

/* Describes the executable segment that holds `address` as a section. */
static GElf_Shdr segment_as_section(const struct elf_file *file, uint64_t address)
{
    for (uint32_t i = 0; i < MIN(file->segments.count, MOST_SEARCHED_SEGMENTS); i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        if (segment->is_executable && address - segment->address < segment->memory_size)
            return (GElf_Shdr){
                .sh_flags = SHF_EXECINSTR, .sh_addr = segment->address, .sh_size = segment->memory_size};
    }
    return (GElf_Shdr){0};
}

/* Assembly routines often have no type. */
static bool is_code(const struct elf_symbols *table, const GElf_Sym *symbol, GElf_Shdr *section)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (table->lists_data ? type != STT_OBJECT
                          : type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
        return false;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return false;
    Elf_Scn *home =
        symbol->st_shndx < SHN_LORESERVE ? elf_getscn(table->file->handle, symbol->st_shndx) : NULL;
    if (table->names == SHN_UNDEF)
        *section = segment_as_section(table->file, symbol->st_value);
    else if (!home || !gelf_getshdr(home, section))
        *section = (GElf_Shdr){0};
    return type != STT_NOTYPE || section->sh_flags & SHF_EXECINSTR;
}

/* Assemblers leave local labels, and Arm's marks between code and data such as $x. */
static bool is_marker(const GElf_Sym *symbol, const char *name)
{
    return symbol->st_size == 0 && (name[0] == '$' || name[0] == '.');
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
    if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
        return BINDING_WEAK;
    return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

static bool is_old_version(const struct elf_symbols *table, int index, const char *name)
{
    GElf_Versym version;
    if (index < table->versions.count && gelf_getversym(table->versions.data, index, &version))
        return version & VERSION_IS_HIDDEN;
    const char *mark = strchr(name, '@');
    return mark && mark[1] != '@';
}

struct elf_symbols elf_open_symbols(const struct elf_file *file, uint32_t type)
{
    GElf_Shdr header;
    GElf_Ehdr file_header;
    Elf_Scn *section = section_of_type(file, type, &header);
    if ((!section && type != SHT_DYNSYM) || !gelf_getehdr(file->handle, &file_header))
        return (struct elf_symbols){0};
    struct elf_symbols table = {
        .file = file, .symbols = file->loader_tables.symbols, .versions = file->loader_tables.versions};
    /* On 32-bit Arm the lowest bit marks Thumb code. */
    table.address_mask = file_header.e_machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX;
    if (!section)
        return table;
    table.symbols = elf_section_table(file, section, ELF_T_SYM);
    table.names = header.sh_link;
    Elf_Scn *versions = type == SHT_DYNSYM ? section_of_type(file, SHT_GNU_versym, &header) : NULL;
    table.versions = elf_section_table(file, versions, ELF_T_HALF);
    return table;
}

bool elf_next_symbol(struct elf_symbols *table, struct elf_symbol *symbol)
{
    GElf_Sym raw;
    GElf_Shdr section;
    while (table->next < table->symbols.count && gelf_getsym(table->symbols.data, table->next++, &raw)) {
        if (GELF_ST_TYPE(raw.st_info) == STT_FILE)
            table->source = elf_symbol_name(table->file, table->names, &raw);
        const char *name =
            is_code(table, &raw, &section) ? elf_symbol_name(table->file, table->names, &raw) : NULL;
        if (!name || !*name || is_marker(&raw, name))
            continue;
        *symbol = (struct elf_symbol){
            .address = raw.st_value & table->address_mask,
            .size = raw.st_size,
            .section_end = section.sh_addr + section.sh_size,
            .name = name,
            .file =
                binding_of(&raw) == BINDING_LOCAL && table->source && *table->source ? table->source : NULL,
            .binding = binding_of(&raw),
            .is_old_version = is_old_version(table, table->next - 1, name),
        };
        return true;
    }
    return false;
}
