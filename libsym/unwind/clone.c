/* glibc ends the rules before the system call, because the child comes out of it on a new stack. Neither
 * function has a frame, so the parent's return address is at rsp. The child is the one with 0 in rax. */
#include "libsym/unwind/clone.h"

#include <dwarf.h>

#include "formats/base/vector.h"
#include "formats/ehframe/encoding.h"
#include "libsym/unwind/machine.h"

enum {
    RSP = 7,
    RIP = 16,
    NUMBER_SIZE = 5,      /* mov $number, %eax */
    SYSTEM_CALL_SIZE = 2, /* syscall */
    ANY = -1,
    END = -2,
};

/* A return address of 0 marks a root. */
static const uint8_t caller_unless_child[] = {
    DW_OP_breg0, 0, DW_OP_bra, 4, 0, DW_OP_lit0, DW_OP_skip, 3, 0, DW_OP_breg7, 0, DW_OP_deref,
};

static const struct cfi_row before_row = {
    .cfa = {CFI_CFA_REGISTER, RSP, sizeof(uint64_t), {0}},
    .return_register = RIP,
    .registers[RIP] = {CFI_AT_OFFSET, .offset = -8},
};

static const struct cfi_row after_row = {
    .cfa = {CFI_CFA_REGISTER, RSP, sizeof(uint64_t), {0}},
    .return_register = RIP,
    .registers[RIP] = {CFI_IS_EXPRESSION, sizeof caller_unless_child, .expression = caller_unless_child},
};

static const struct unwind_rule before = {.form = UNWIND_FORM_ROW, .row = &before_row};
static const struct unwind_rule after = {.form = UNWIND_FORM_ROW, .row = &after_row};

/* The size of the code if it starts so, or else 0:
 *     mov $number, %eax; syscall; test %rax, %rax; jl failed; je child; ret */
static size_t size_of_clone(struct bytes code)
{
    static const int16_t spellings[][CLONE_CODE_SIZE - NUMBER_SIZE + 1] = {
        {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, ANY, 0x74, 0x01, 0xc3, END},
        {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x0f, 0x8c, ANY, ANY, ANY, ANY, 0x74, 0x01, 0xc3, END},
    };
    struct cursor in = eh_cursor(code);
    uint8_t opcode = cursor_u8(&in);
    uint32_t number = cursor_u32(&in);
    if (opcode != 0xb8 || (number != X86_64_CLONE && number != X86_64_CLONE3))
        return 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct cursor rest = in;
        const int16_t *wanted = spellings[i];
        while (*wanted != END && (cursor_u8(&rest) == *wanted || *wanted == ANY))
            wanted++;
        if (*wanted == END)
            return cursor_offset(&rest);
    }
    return 0;
}

const struct unwind_rule *unwind_rule_clone(enum architecture architecture, struct bytes code, size_t offset)
{
    if (architecture != ARCHITECTURE_X86_64)
        return NULL;
    for (size_t back = NUMBER_SIZE; back < CLONE_CODE_SIZE && back <= offset; back++) {
        if (size_of_clone(bytes_from(code, offset - back)) > back)
            return back < NUMBER_SIZE + SYSTEM_CALL_SIZE ? &before : &after;
    }
    return NULL;
}
