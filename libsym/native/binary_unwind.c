/* What a binary says about its own frames. Its tables are read when they are first needed. */
#include "libsym/native/symbol_source.h"
#include "libsym/unwind/clone.h"

enum {
    PLT_HEADER_SIZE = 32,
    SIGNAL_RETURN_REACH = 16,
    FUNCTIONS_SAMPLED = 256,
};

static struct eh_frame *open_table(struct binary *binary, const struct eh_frame_sections *sections)
{
    struct eh_frame *table = eh_frame_open(sections);
    binary->names.out_of_memory |= !table; /* which fails binary_symbols */
    return table;
}

static const struct eh_frame *eh_frame_of(struct binary *binary)
{
    struct unwind_tables *tables = &binary->unwind;
    struct eh_frame_sections sections;
    if (!tables->has_read_eh_frame && elf_unwind_sections(&binary->elf, &sections))
        tables->eh_frame = open_table(binary, &sections);
    tables->has_read_eh_frame = true;
    return tables->eh_frame;
}

static void read_debug_frame(struct binary *binary)
{
    struct unwind_tables *tables = &binary->unwind;
    struct stored_dwarf stored = elf_stored_dwarf(&binary->elf, "");
    if (stored.of[DEBUG_FRAME].bytes.size == 0)
        stored = elf_stored_dwarf(&binary->debug, "");
    struct error err;
    if (dwarf_sections_load_frame(&tables->debug_section, &stored, &err)) {
        binary->names.out_of_memory |= err.code == ERROR_MEMORY;
        if (!binary->sources_problem)
            binary->sources_problem =
                arena_format(&binary->names, "%s, so its unwind rules are lost", err.message);
    }
    struct eh_frame_sections sections = {.frame = tables->debug_section.of[DEBUG_FRAME],
                                         .is_32_bit = !binary->elf.is_64_bit,
                                         .is_debug_frame = true,
                                         .code_start = stored.code_start};
    if (sections.frame.size)
        tables->debug_frame = open_table(binary, &sections);
    if (tables->debug_frame && eh_frame_is_damaged(tables->debug_frame) && !binary->sources_problem)
        binary->sources_problem = ".debug_frame is damaged, so stacks may be cut or wrong";
}

static const struct eh_frame *debug_frame_of(struct binary *binary)
{
    if (!binary->unwind.has_read_debug_frame && binary->elf.architecture != ARCHITECTURE_OTHER &&
        binary->elf.type != ET_REL)
        read_debug_frame(binary);
    binary->unwind.has_read_debug_frame = true;
    return binary->unwind.debug_frame;
}

bool binary_has_unwind_table(struct binary *binary)
{
    return binary->had_unwind_table || eh_frame_of(binary) || debug_frame_of(binary);
}

static bool find_bounds(const struct eh_frame *table, uint64_t address, uint64_t *start, uint64_t *size)
{
    return table && eh_frame_function_bounds(table, address, start, size);
}

bool binary_unwind_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size)
{
    address += binary->elf.base_address;
    if (!find_bounds(eh_frame_of(binary), address, start, size) &&
        !find_bounds(debug_frame_of(binary), address, start, size))
        return false;
    *start -= binary->elf.base_address;
    return true;
}

bool binary_lacks_own_rules(struct binary *binary)
{
    struct elf_symbols table = elf_open_symbols(&binary->elf, SHT_SYMTAB);
    struct elf_symbol symbol;
    uint64_t unused;
    for (int left = FUNCTIONS_SAMPLED; left && elf_next_symbol(&table, &symbol); left--) {
        if (symbol.size && !find_bounds(eh_frame_of(binary), symbol.address, &unused, &unused))
            return true;
    }
    return false;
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

static const struct unwind_rule *rule_from_sources(struct binary *binary, uint64_t address,
                                                   struct arena *arena)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        const struct unwind_rule *rule =
            source->unwind_rule ? source->unwind_rule(binary, address, arena) : NULL;
        if (rule)
            return rule;
    }
    return NULL;
}

static const struct unwind_rule *rule_from_tables(struct binary *binary, uint64_t address,
                                                  struct arena *arena)
{
    enum architecture architecture = binary->elf.architecture;
    const struct unwind_rule *rule =
        unwind_rule_from_table(architecture, eh_frame_of(binary), address, arena);
    return rule ? rule : unwind_rule_from_table(architecture, debug_frame_of(binary), address, arena);
}

/* For code that linkers and C libraries write without rules. */
static const struct unwind_rule *built_in_rule(const struct binary *binary, uint64_t address)
{
    const struct unwind_rule *stub = unwind_rule_stub(binary->elf.architecture);
    if (stub && is_in_plt(binary, address))
        return stub;
    const struct unwind_rule *clone = unwind_rule_clone(
        binary->elf.architecture, elf_loaded_bytes(&binary->elf, address - CLONE_CODE_SIZE), CLONE_CODE_SIZE);
    if (clone)
        return clone;
    struct bytes code = elf_loaded_bytes(&binary->elf, address - SIGNAL_RETURN_REACH);
    return unwind_rule_signal_return(binary->elf.architecture, code, SIGNAL_RETURN_REACH);
}

const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena)
{
    const struct unwind_rule *rule = rule_from_sources(binary, address, arena);
    if (!rule)
        rule = rule_from_tables(binary, address + binary->elf.base_address, arena);
    return rule ? rule : built_in_rule(binary, address + binary->elf.base_address);
}

void binary_close_unwind_tables(struct binary *binary)
{
    eh_frame_close(binary->unwind.eh_frame);
    eh_frame_close(binary->unwind.debug_frame);
    dwarf_sections_free(&binary->unwind.debug_section);
}
