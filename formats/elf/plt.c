/* Linkers lay stubs out in many ways, so each is decoded, and named by the relocation of the slot that it
 * jumps through. */
#include "formats/elf/elf_file.h"

#include <sys/param.h>

#include "formats/base/index_map.h"
#include "formats/base/limits.h"
#include "formats/elf/dynamic.h"

enum {
    X86_SHORT_STUB = 8,
    X86_LONG_STUB = 16,
    ARM_INSTRUCTION_SIZE = 4,
    ARM_LONGEST_STUB = 24,
    ARM_PAGE_SIZE = 4096,
};

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define X86_ENDBR32 "\xf3\x0f\x1e\xfb"
#define X86_JUMP_THROUGH_EBX "\xff\xa3"
#define X86_MOVE_TO_R11 "\x41\xbb"
#define X86_BND "\xf2"
#define X86_JUMP_THROUGH_SLOT "\xff\x25"

#define ARM_BTI_C 0xd503245fU
#define ARM_ADRP_X16 0x90000010U
#define ARM_ADRP_MASK 0x9f00001fU
#define ARM_LOAD_X17 0xf9400211U
#define ARM_LOAD_MASK 0xffc003ffU
#define ARM_BRANCH_X17 0xd61f0220U

struct slots {
    VECTOR(struct plt_stub) targets;
    struct index_map by_address;
    uint64_t offset_table; /* to which i386's position-independent stubs add their operands */
};

/* `size` is 0 where no stub starts. */
struct jump {
    uint64_t slot;
    uint64_t size;
};

static struct cursor little_endian(struct bytes code)
{
    return cursor_over(code, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static size_t past(struct bytes code, size_t offset, const char *opcode, size_t operand_size)
{
    return bytes_start_with(bytes_from(code, offset), opcode) ? offset + strlen(opcode) + operand_size
                                                              : offset;
}

static struct jump decode_x86_jump(const struct slots *slots, bool is_64_bit, struct bytes code,
                                   uint64_t address)
{
    size_t start = past(code, 0, is_64_bit ? X86_ENDBR64 : X86_ENDBR32, 0);
    start = past(code, start, X86_MOVE_TO_R11, sizeof(uint32_t));
    start = past(code, start, X86_BND, 0);
    size_t end = past(code, start, X86_JUMP_THROUGH_SLOT, sizeof(uint32_t));
    uint64_t base = is_64_bit ? address + end : 0;
    if (end == start && !is_64_bit) {
        end = past(code, start, X86_JUMP_THROUGH_EBX, sizeof(uint32_t));
        base = slots->offset_table;
    }
    if (end == start || end > code.size)
        return (struct jump){0};
    struct cursor in = little_endian(bytes_from(code, end - sizeof(uint32_t)));
    uint64_t slot = base + (uint64_t)(int32_t)cursor_u32(&in);
    return (struct jump){is_64_bit ? slot : (uint32_t)slot, end};
}

static struct jump decode_x86(const struct slots *slots, bool is_64_bit, struct bytes code, uint64_t address)
{
    struct jump jump = decode_x86_jump(slots, is_64_bit, code, address);
    if (jump.size == 0)
        return jump;
    bool is_short = jump.size <= X86_SHORT_STUB &&
                    decode_x86_jump(slots, is_64_bit, bytes_from(code, X86_SHORT_STUB), 0).size;
    jump.size = MIN(code.size, is_short ? X86_SHORT_STUB : X86_LONG_STUB);
    return jump;
}

static struct jump decode_aarch64(struct bytes code, uint64_t address)
{
    struct cursor in = little_endian(code);
    uint32_t page = cursor_u32(&in);
    if (page == ARM_BTI_C) {
        page = cursor_u32(&in);
        address += ARM_INSTRUCTION_SIZE;
    }
    uint32_t load = cursor_u32(&in);
    if ((page & ARM_ADRP_MASK) != ARM_ADRP_X16 || (load & ARM_LOAD_MASK) != ARM_LOAD_X17)
        return (struct jump){0};
    uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
    pages -= (pages & 1 << 20) << 1; /* it has 21 bits, and a sign */
    uint64_t slot = (address / ARM_PAGE_SIZE + pages) * ARM_PAGE_SIZE + (load >> 10 & 0xfff) * sizeof slot;
    for (size_t size = cursor_offset(&in); size < ARM_LONGEST_STUB; size += ARM_INSTRUCTION_SIZE) {
        if (cursor_u32(&in) == ARM_BRANCH_X17)
            return (struct jump){slot, cursor_offset(&in)};
    }
    return (struct jump){0};
}

static bool fills_slot(const struct elf_file *file, uint64_t type)
{
    if (file->architecture == ARCHITECTURE_X86_64)
        return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE;
    if (file->architecture == ARCHITECTURE_I386)
        return type == R_386_JMP_SLOT || type == R_386_GLOB_DAT;
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_IRELATIVE;
}

static bool read_relocation(struct elf_table relocations, int index, GElf_Rela *relocation)
{
    if (relocations.data->d_type == ELF_T_RELA)
        return gelf_getrela(relocations.data, index, relocation);
    GElf_Rel plain = {0};
    bool is_read = gelf_getrel(relocations.data, index, &plain);
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return is_read;
}

/* `names` is as for elf_symbol_name. */
static bool add_slots(const struct elf_file *file, struct elf_table relocations, struct elf_table symbols,
                      size_t names, struct slots *slots)
{
    GElf_Rela relocation;
    for (int i = 0; i < relocations.count && read_relocation(relocations, i, &relocation); i++) {
        if (!fills_slot(file, GELF_R_TYPE(relocation.r_info)))
            continue;
        struct plt_stub stub = {.address = relocation.r_offset, .resolver = (uint64_t)relocation.r_addend};
        int index = (int)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        if (index > 0 && index < symbols.count && gelf_getsym(symbols.data, index, &symbol))
            stub.target = elf_symbol_name(file, names, &symbol);
        if (index && (!stub.target || !*stub.target))
            continue;
        if (!index_map_put(&slots->by_address, relocation.r_offset, 0, slots->targets.count) ||
            !vector_push(&slots->targets, stub))
            return false;
    }
    return true;
}

static bool read_relocations(const struct elf_file *file, Elf_Scn *section, size_t link, struct slots *slots)
{
    Elf_Scn *table = elf_getscn(file->handle, link);
    GElf_Shdr header;
    return !table || !gelf_getshdr(table, &header) ||
           add_slots(file, elf_section_table(file, section, file->is_64_bit ? ELF_T_RELA : ELF_T_REL),
                     elf_section_table(file, table, ELF_T_SYM), header.sh_link, slots);
}

static bool read_slots(const struct elf_file *file, struct slots *slots)
{
    static const char *const names[] = {".rela.dyn", ".rela.plt", ".rel.dyn", ".rel.plt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_find_section(file, names[i], &header);
        if (section && header.sh_type == (file->is_64_bit ? SHT_RELA : SHT_REL) &&
            !read_relocations(file, section, header.sh_link, slots))
            return false;
    }
    return true;
}

static bool visit_code(const struct elf_file *file, struct bytes code, uint64_t start,
                       const struct slots *slots, plt_stub_visitor *visit, void *context)
{
    bool is_x86 = file->architecture != ARCHITECTURE_AARCH64;
    for (size_t offset = 0; offset < code.size;) {
        uint64_t address = start + offset;
        struct jump jump = is_x86 ? decode_x86(slots, file->is_64_bit, bytes_from(code, offset), address)
                                  : decode_aarch64(bytes_from(code, offset), address);
        uint32_t index = jump.size ? index_map_get(&slots->by_address, jump.slot, 0) : NO_INDEX;
        if (index >= slots->targets.count) {
            offset += is_x86 ? X86_SHORT_STUB : ARM_INSTRUCTION_SIZE;
            continue;
        }
        struct plt_stub stub = slots->targets.items[index];
        stub.address = address;
        stub.size = jump.size;
        if (!visit(context, &stub))
            return false;
        offset += jump.size;
    }
    return true;
}

static bool visit_sections(const struct elf_file *file, struct slots *slots, plt_stub_visitor *visit,
                           void *context)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    bool ok = read_slots(file, slots);
    for (size_t i = 0; ok && i < COUNT_OF(names); i++) {
        GElf_Shdr header;
        if (elf_find_section(file, names[i], &header) && header.sh_type == SHT_PROGBITS)
            ok = visit_code(file, bytes_slice(file->contents, header.sh_offset, header.sh_size),
                            header.sh_addr, slots, visit, context);
    }
    return ok;
}

/* Without sections, stubs may be anywhere in the code. Only they jump through the slots of DT_JMPREL. Other
 * slots also serve the tail calls of -fno-plt, which look the same, so their stubs get no names. */
static bool visit_segments(const struct elf_file *file, struct slots *slots, plt_stub_visitor *visit,
                           void *context)
{
    const struct elf_loader_tables *tables = &file->loader_tables;
    bool ok = add_slots(file, tables->stub_relocations, tables->called_symbols, SHN_UNDEF, slots);
    for (uint32_t i = 0; ok && i < MIN(file->segments.count, MOST_SEARCHED_SEGMENTS); i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        struct bytes code = bytes_slice(file->contents, segment->file_offset, segment->file_size);
        uint64_t lead = -segment->address % X86_SHORT_STUB;
        if (segment->is_executable)
            ok = visit_code(file, bytes_from(code, lead), segment->address + lead, slots, visit, context);
    }
    return ok;
}

bool elf_visit_plt_stubs(const struct elf_file *file, plt_stub_visitor *visit, void *context)
{
    if (file->architecture == ARCHITECTURE_OTHER)
        return true;
    struct slots slots = {.offset_table = elf_offset_table_address(file)};
    bool ok = (file->loader_tables.stub_relocations.count ? visit_segments : visit_sections)(file, &slots,
                                                                                             visit, context);
    vector_free(&slots.targets);
    index_map_free(&slots.by_address);
    return ok;
}

bool elf_visit_import_slots(const struct elf_file *file, plt_stub_visitor *visit, void *context)
{
    struct slots slots = {0};
    bool ok = read_slots(file, &slots);
    for (uint32_t i = 0; ok && i < slots.targets.count; i++)
        ok = visit(context, &slots.targets.items[i]);
    vector_free(&slots.targets);
    index_map_free(&slots.by_address);
    return ok;
}
