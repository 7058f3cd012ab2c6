/* Compares our call frame rows with libdw's on real binaries. */
#include "formats/base/vector.h"
#include "formats/ehframe/ehframe.h"
#include "tests/support/cfi.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <gnu/libc-version.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    ADDRESS_COUNT = 100000,
    DWARF_AARCH64_SP = 31,
    MARGIN = 64, /* addresses are also drawn from just outside the code */
};

struct binary {
    int descriptor;
    int stack_pointer;
    Elf *elf;
    Dwarf_CFI *oracle;
    struct eh_frame_sections sections;
    uint64_t code_start;
    uint64_t code_end;
};

static void note_section(struct binary *binary, const char *name, const GElf_Shdr *header)
{
    size_t size;
    const char *image = elf_rawfile(binary->elf, &size);
    struct bytes content = bytes_slice(bytes_of(image, size), header->sh_offset, header->sh_size);
    if (strcmp(name, ".eh_frame") == 0) {
        binary->sections.frame = content;
        binary->sections.frame_address = header->sh_addr;
    } else if (strcmp(name, ".eh_frame_hdr") == 0) {
        binary->sections.header = content;
        binary->sections.header_address = header->sh_addr;
    } else if (header->sh_flags & SHF_EXECINSTR) {
        if (binary->code_end == 0)
            binary->code_start = header->sh_addr;
        binary->code_end = header->sh_addr + header->sh_size;
    }
}

static struct binary open_binary(const char *path)
{
    struct binary binary = {.descriptor = open(path, O_RDONLY)};
    if (binary.descriptor < 0)
        test_skip("there is no such binary; JD2FF_TEST_PYTHON names a python");
    elf_version(EV_CURRENT);
    binary.elf = elf_begin(binary.descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr file;
    ck_assert_msg(gelf_getehdr(binary.elf, &file), "%s is not ELF", path);
    if (file.e_machine != EM_X86_64 && file.e_machine != EM_AARCH64)
        test_skip("the system's binaries are neither x86-64 nor aarch64");
    binary.stack_pointer = file.e_machine == EM_X86_64 ? DWARF_RSP : DWARF_AARCH64_SP;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary.elf, section));) {
        GElf_Shdr header;
        ck_assert_ptr_nonnull(gelf_getshdr(section, &header));
        note_section(&binary, elf_strptr(binary.elf, file.e_shstrndx, header.sh_name), &header);
    }
    binary.oracle = dwarf_getcfi_elf(binary.elf);
    ck_assert_ptr_nonnull(binary.oracle);
    return binary;
}

static void close_binary(struct binary *binary)
{
    dwarf_cfi_end(binary->oracle);
    elf_end(binary->elf);
    close(binary->descriptor);
}

static uint64_t take_leb128(struct cursor *in, bool is_signed)
{
    uint64_t value = 0;
    uint64_t weight = 1;
    uint8_t byte;
    do {
        byte = cursor_u8(in);
        value += (byte % 128) * weight;
        weight *= 128;
    } while (byte >= 128);
    return is_signed && byte >= 64 ? value - weight : value;
}

/* The operand as libdw gives it, for the operations that compilers and assembly authors use. */
static uint64_t take_operand(struct cursor *in, uint8_t atom)
{
    switch (atom) {
    case DW_OP_breg0 ... DW_OP_breg31:
    case DW_OP_consts:
        return take_leb128(in, true);
    case DW_OP_constu:
    case DW_OP_plus_uconst:
        return take_leb128(in, false);
    case DW_OP_const1u:
    case DW_OP_deref_size:
    case DW_OP_pick:
        return cursor_u8(in);
    case DW_OP_const1s:
        return (uint64_t)(int8_t)cursor_u8(in);
    case DW_OP_const2u:
        return cursor_u16(in);
    case DW_OP_const2s:
    case DW_OP_skip:
    case DW_OP_bra:
        return (uint64_t)(int16_t)cursor_u16(in);
    case DW_OP_const4u:
        return cursor_u32(in);
    case DW_OP_const4s:
        return (uint64_t)(int32_t)cursor_u32(in);
    default:
        return 0;
    }
}

static bool same_expression(struct bytes ours, const Dwarf_Op *operations, size_t count)
{
    struct cursor in = cursor_over(ours, false);
    for (size_t i = 0; i < count; i++) {
        uint8_t atom = cursor_u8(&in);
        if (atom != operations[i].atom || take_operand(&in, atom) != operations[i].number)
            return false;
    }
    return !cursor_overran(&in) && cursor_left(&in) == 0;
}

static bool same_cfa(const struct cfi_cfa *ours, Dwarf_Frame *frame)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return false;
    if (ours->kind == CFI_CFA_EXPRESSION)
        return same_expression(ours->expression, operations, count);
    return count == 1 && operations->atom == DW_OP_bregx && operations->number == ours->base_register &&
           operations->number2 == (uint64_t)ours->offset;
}

/* libdw starts these with the CFA, and ends those that give a value with DW_OP_stack_value. */
static bool same_computed_rule(const struct cfi_rule *ours, const Dwarf_Op *operations, size_t count)
{
    if (count == 0 || operations->atom != DW_OP_call_frame_cfa)
        return false;
    bool is_value = operations[count - 1].atom == DW_OP_stack_value;
    if (is_value != (ours->kind == CFI_IS_OFFSET || ours->kind == CFI_IS_EXPRESSION))
        return false;
    count -= 1 + is_value;
    operations++;
    if (ours->kind == CFI_AT_EXPRESSION || ours->kind == CFI_IS_EXPRESSION)
        return same_expression(cfi_rule_expression(ours), operations, count);
    if (count == 0)
        return ours->offset == 0;
    return count == 1 && operations->atom == DW_OP_plus_uconst &&
           operations->number == (uint64_t)ours->offset;
}

static bool same_rule(const struct cfi_rule *ours, Dwarf_Frame *frame, int number, int stack_pointer)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return false;
    switch (ours->kind) {
    case CFI_UNSPECIFIED: /* libdw fills in the calling convention */
        if (number == stack_pointer && count > 0)
            return same_computed_rule(&(struct cfi_rule){.kind = CFI_IS_OFFSET}, operations, count);
        return count == 0;
    case CFI_UNDEFINED:
        return count == 0 && operations != NULL;
    case CFI_SAME_VALUE:
        return count == 0 && operations == NULL;
    case CFI_IN_REGISTER:
        return count == 1 && operations->atom == DW_OP_regx && operations->number == ours->source_register;
    default:
        return same_computed_rule(ours, operations, count);
    }
}

static bool same_row(const struct cfi_row *row, Dwarf_Frame *frame, int stack_pointer)
{
    bool is_signal_frame;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    bool same = return_register == (int)row->return_register && is_signal_frame == row->is_signal_frame &&
                same_cfa(&row->cfa, frame);
    for (int number = 0; number < CFI_REGISTER_COUNT; number++)
        same = same && same_rule(&row->registers[number], frame, number, stack_pointer);
    return same;
}

/* Whether the address is covered. */
static bool compare_at(const struct binary *binary, const struct eh_frame *table, uint64_t address)
{
    struct cfi_row row;
    Dwarf_Frame *frame = NULL;
    bool covered = eh_frame_find_row(table, address, &row);
    if (covered != (dwarf_cfi_addrframe(binary->oracle, address, &frame) == 0))
        ck_abort_msg("only %s covers %#" PRIx64, covered ? "our table" : "libdw", address);
    if (covered && !same_row(&row, frame, binary->stack_pointer))
        ck_abort_msg("the rules differ at %#" PRIx64, address);
    free(frame);
    return covered;
}

/* Random addresses seldom hit the few bytes that have expressions. */
static void compare_rare_rows(const struct binary *binary, const struct eh_frame *table)
{
    for (uint64_t address = binary->code_start; address < binary->code_end; address += 9) {
        struct cfi_row row;
        if (eh_frame_find_row(table, address, &row) &&
            (row.cfa.kind == CFI_CFA_EXPRESSION || row.registers[DWARF_RIP].kind != CFI_AT_OFFSET))
            compare_at(binary, table, address);
    }
}

static void compare_binary(const char *path, bool with_header, bool with_rare_rows)
{
    struct binary binary = open_binary(path);
    if (!with_header)
        binary.sections.header = bytes_of(NULL, 0);
    struct eh_frame *table = eh_frame_open(&binary.sections);
    ck_assert_ptr_nonnull(table);
    unsigned short seed[3] = {1, 2, 3};
    uint64_t span = binary.code_end - binary.code_start + MARGIN + MARGIN;
    unsigned covered = 0;
    for (unsigned tried = 0; covered < ADDRESS_COUNT && tried < 10 * ADDRESS_COUNT; tried++)
        covered += compare_at(&binary, table, binary.code_start - MARGIN + (uint64_t)nrand48(seed) % span);
    ck_assert_uint_eq(covered, ADDRESS_COUNT);
    if (with_rare_rows)
        compare_rare_rows(&binary, table);
    eh_frame_close(table);
    close_binary(&binary);
}

static const char *libc_path(void)
{
    Dl_info library;
    ck_assert(dladdr(gnu_get_libc_version(), &library));
    return library.dli_fname;
}

TEST_EACH(agrees_on_libc_with_and_without_the_header, 2)
{
    compare_binary(libc_path(), _i == 0, true);
}

TEST_EACH(agrees_on_python_with_and_without_the_header, 2)
{
    const char *path = getenv("JD2FF_TEST_PYTHON");
    compare_binary(path ? path : "/usr/bin/python3", _i == 0, false);
}

static void compare_every_instruction(const char *path)
{
    struct binary binary = open_binary(path);
    struct eh_frame *table = eh_frame_open(&binary.sections);
    uint64_t covered_bytes = 0;
    for (uint64_t address = binary.code_start; address < binary.code_end; address += 4)
        covered_bytes += compare_at(&binary, table, address) ? 4 : 0;
    ck_assert_uint_gt(covered_bytes, (binary.code_end - binary.code_start) / 2);
    eh_frame_close(table);
    close_binary(&binary);
}

TEST(agrees_on_aarch64_code_that_signs_return_addresses)
{
    compare_every_instruction(source_path("testdata/aarch64/snapshots"));
}

TEST(agrees_on_the_aarch64_libc)
{
    const char *path = "/usr/aarch64-linux-gnu/lib/libc.so.6";
    if (access(path, R_OK) != 0)
        test_skip("libc6-dev-arm64-cross is not installed");
    compare_every_instruction(path);
}

TEST(header_says_where_the_frame_section_is)
{
    struct binary binary = open_binary(libc_path());
    uint64_t address;
    ck_assert(eh_frame_address_from_header(binary.sections.header, binary.sections.header_address, &address));
    ck_assert_uint_eq(address, binary.sections.frame_address);
    ck_assert(!eh_frame_address_from_header(bytes_slice(binary.sections.header, 0, 7), 0, &address));
    close_binary(&binary);
}

TEST(indexes_the_section_when_the_header_is_cut_short)
{
    struct binary binary = open_binary(libc_path());
    binary.sections.header.size /= 2;
    struct eh_frame *table = eh_frame_open(&binary.sections);
    unsigned covered = 0;
    for (uint64_t address = binary.code_start; address < binary.code_end; address += 1009)
        covered += compare_at(&binary, table, address);
    ck_assert_uint_gt(covered, 0);
    eh_frame_close(table);
    close_binary(&binary);
}
