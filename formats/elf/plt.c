/* Linkers lay stubs out in many ways, so each is decoded, and named by the relocation of the slot that it
 * jumps through. */
#include "formats/elf/elf_file.h"

#include <sys/param.h>

#include "formats/base/index_map.h"

enum {
    X86_SHORT_STUB = 8,
    X86_LONG_STUB = 16,
    ARM_INSTRUCTION_SIZE = 4,
    ARM_LONGEST_STUB = 24,
    ARM_PAGE_SIZE = 4096,
};

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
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

static struct jump decode_x86_jump(struct bytes code, uint64_t address)
{
    size_t start = past(code, 0, X86_ENDBR64, 0);
    start = past(code, start, X86_MOVE_TO_R11, sizeof(uint32_t));
    start = past(code, start, X86_BND, 0);
    size_t end = past(code, start, X86_JUMP_THROUGH_SLOT, sizeof(uint32_t));
    if (end == start || end > code.size)
        return (struct jump){0};
    struct cursor in = little_endian(bytes_from(code, end - sizeof(uint32_t)));
    return (struct jump){address + end + (uint64_t)(int32_t)cursor_u32(&in), end};
}

static struct jump decode_x86(struct bytes code, uint64_t address)
{
    struct jump jump = decode_x86_jump(code, address);
    if (jump.size == 0)
        return jump;
    bool is_short = jump.size <= X86_SHORT_STUB && decode_x86_jump(bytes_from(code, X86_SHORT_STUB), 0).size;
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
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_IRELATIVE;
}

static bool read_relocations(const struct elf_file *file, Elf_Scn *section, size_t link, struct slots *slots)
{
    Elf_Scn *table = elf_getscn(file->handle, link);
    GElf_Shdr table_header;
    if (!table || !gelf_getshdr(table, &table_header))
        return true;
    struct elf_table symbols = elf_section_table(file, table, ELF_T_SYM);
    struct elf_table relocations = elf_section_table(file, section, ELF_T_RELA);
    GElf_Rela relocation;
    for (int i = 0; i < relocations.count && gelf_getrela(relocations.data, i, &relocation); i++) {
        if (!fills_slot(file, GELF_R_TYPE(relocation.r_info)))
            continue;
        struct plt_stub stub = {.address = relocation.r_offset, .resolver = (uint64_t)relocation.r_addend};
        int index = (int)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        if (index > 0 && index < symbols.count && gelf_getsym(symbols.data, index, &symbol))
            stub.target = elf_strptr(file->handle, table_header.sh_link, symbol.st_name);
        if (index && (!stub.target || !*stub.target))
            continue;
        if (!index_map_put(&slots->by_address, relocation.r_offset, 0, slots->targets.count) ||
            !vector_push(&slots->targets, stub))
            return false;
    }
    return true;
}

static bool read_slots(const struct elf_file *file, struct slots *slots)
{
    static const char *const names[] = {".rela.dyn", ".rela.plt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_find_section(file, names[i], &header);
        if (section && header.sh_type == SHT_RELA && !read_relocations(file, section, header.sh_link, slots))
            return false;
    }
    return true;
}

static bool visit_section(const struct elf_file *file, const char *name, const struct slots *slots,
                          plt_stub_visitor *visit, void *context)
{
    GElf_Shdr header;
    if (!elf_find_section(file, name, &header) || header.sh_type != SHT_PROGBITS)
        return true;
    struct bytes code = bytes_slice(file->contents, header.sh_offset, header.sh_size);
    bool is_x86 = file->architecture == ARCHITECTURE_X86_64;
    for (size_t offset = 0; offset < code.size;) {
        uint64_t address = header.sh_addr + offset;
        struct jump jump = (is_x86 ? decode_x86 : decode_aarch64)(bytes_from(code, offset), address);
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

bool elf_visit_plt_stubs(const struct elf_file *file, plt_stub_visitor *visit, void *context)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    if (file->architecture == ARCHITECTURE_OTHER || !file->is_64_bit)
        return true;
    struct slots slots = {0};
    bool ok = read_slots(file, &slots);
    for (size_t i = 0; ok && i < COUNT_OF(names); i++)
        ok = visit_section(file, names[i], &slots, visit, context);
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
