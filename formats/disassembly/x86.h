/* What an x86-64 instruction does to the flow of control, the integer registers and the stack. */
#pragma once

#include "formats/base/cursor.h"

struct disassembler;

/* By DWARF number. */
enum x86_register {
    X86_RAX,
    X86_RDX,
    X86_RCX,
    X86_RBX,
    X86_RSI,
    X86_RDI,
    X86_RBP,
    X86_RSP,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_REGISTER_COUNT,
    X86_NO_REGISTER = X86_REGISTER_COUNT,
};

enum x86_action {
    X86_UNKNOWN,       /* the bytes could not be decoded */
    X86_TRAP,          /* nothing follows it */
    X86_OTHER,         /* it only changes the registers in `changed` */
    X86_SET,           /* operand = number */
    X86_ADD,           /* operand = base + number */
    X86_LOAD,          /* operand = the word at base + number */
    X86_STORE,         /* the `width` bytes at base + number = operand, if there is one */
    X86_PUSH,          /* of the operand, if there is one */
    X86_POP,           /* likewise */
    X86_LEAVE,         /* rsp = rbp, and then a pop of rbp */
    X86_COMPARE_STACK, /* rsp with the operand */
    X86_SYSTEM_CALL,
    X86_CALL,
    X86_JUMP,
    X86_BRANCH,
    X86_RETURN,
};

/* Of a call, a jump or a branch. */
enum x86_target {
    X86_TARGET_COMPUTED,
    X86_TARGET_DIRECT, /* `number` is its address */
    X86_TARGET_SLOT,   /* `number` is the address of a word that holds it */
};

struct x86_instruction {
    int64_t number;
    uint16_t changed; /* a bit for each register that it writes, apart from what its action says */
    uint8_t size;
    uint8_t action;
    uint8_t target;
    uint8_t operand;
    uint8_t base;
    uint8_t width;
};

/* Describes the instruction that starts `code`, which is at `address`. */
struct x86_instruction x86_decode(struct disassembler *disassembler, struct bytes code, uint64_t address);
