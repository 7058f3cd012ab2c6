/* The registers, the built-in rules and the signal frame of x86-64, under the System V calling convention. */
#include "formats/base/vector.h"
#include "libsym/unwind/machine.h"

enum dwarf_register {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP,
};

enum {
    CALLEE_SAVED = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    UNTRACKED = UNWIND_NO_REGISTER,
    PERF_RIP = 8,
    CORE_RIP = 16,
    ENDBR64_SIZE = 4,
};

/* The untracked ones are the flags and six segment registers. */
static const uint8_t from_perf[] = {
    RAX,       RBX,       RCX,       RDX,       RSI, RDI, RBP, RSP, RIP, UNTRACKED, UNTRACKED, UNTRACKED,
    UNTRACKED, UNTRACKED, UNTRACKED, UNTRACKED, R8,  R9,  R10, R11, R12, R13,       R14,       R15,
};

/* The untracked ones are the system call's number, the code segment and the flags. */
static const uint8_t from_core[] = {
    R15, R14, R13, R12, RBP, RBX,       R11, R10,       R9,        R8,
    RAX, RCX, RDX, RSI, RDI, UNTRACKED, RIP, UNTRACKED, UNTRACKED, RSP,
};

#define FRAME_AT(base, offset) .cfa_register = (base), .cfa_offset = (offset), .return_offset = -8
#define RBP_PUSHED .saved_registers = REGISTER_BIT(RBP), .save_offsets = {-16}

/* Nothing says what such a function did with the other registers, so none is kept. */
static const struct unwind_rule frame_pointer = {
    .form = UNWIND_FORM_FRAME_POINTER,
    FRAME_AT(RBP, 16),
    RBP_PUSHED,
    .keeps_frame_pointer = true,
};

static const struct unwind_rule no_frame = {
    FRAME_AT(RSP, 8),
    .kept_registers = CALLEE_SAVED,
};

static const struct unwind_rule padded = {
    FRAME_AT(RSP, 16),
    .kept_registers = CALLEE_SAVED,
};

static const struct unwind_rule pushed = {
    FRAME_AT(RSP, 16),
    RBP_PUSHED,
    .kept_registers = CALLEE_SAVED & ~REGISTER_BIT(RBP),
};

static const struct unwind_rule linked = {
    FRAME_AT(RBP, 16),
    RBP_PUSHED,
    .kept_registers = CALLEE_SAVED & ~REGISTER_BIT(RBP),
    .keeps_frame_pointer = true,
};

/* At its call, either trampoline has one word under the return address: padding, or the caller's rbp. */
static const struct unwind_rule python_call = {
    .form = UNWIND_FORM_OPTIONAL_FRAME,
    FRAME_AT(RSP, 16),
    RBP_PUSHED,
    .kept_registers = CALLEE_SAVED & ~REGISTER_BIT(RBP),
};

static const struct unwind_trampoline python_trampolines[] = {
    /* sub rsp,8; call rcx; add rsp,8; ret */
    {11, {{0, &no_frame}, {4, &padded}, {10, &no_frame}}},
    {ENDBR64_SIZE + 11, {{0, &no_frame}, {ENDBR64_SIZE + 4, &padded}, {ENDBR64_SIZE + 10, &no_frame}}},
    /* push rbp; mov rbp,rsp; call rcx; pop rbp; ret */
    {8, {{0, &no_frame}, {1, &pushed}, {4, &linked}, {7, &no_frame}}},
    {ENDBR64_SIZE + 8,
     {{0, &no_frame},
      {ENDBR64_SIZE + 1, &pushed},
      {ENDBR64_SIZE + 4, &linked},
      {ENDBR64_SIZE + 7, &no_frame}}},
};

/* The kernel's struct rt_sigframe, from its ucontext on, which is where a handler's return leaves rsp. */
enum {
    SIGNAL_REGISTERS_OFFSET = 40,
    SIGNAL_SEGMENT_OFFSET = 184,
    SIGNAL_VECTORS_OFFSET = 224, /* of the pointer to the saved vector registers */
    SIGNAL_FRAME_SIZE = 432,
    SIGNAL_VECTORS_ALIGNMENT = 64,
    USER_CODE_SEGMENT = 0x33,
};

/* The frame is known by its code segment, and by its pointer to the vector registers just above it. */
static bool is_signal_frame(const struct unwind_state *state, uint64_t frame)
{
    struct cursor segment = unwind_stack_at(state, frame + SIGNAL_SEGMENT_OFFSET);
    struct cursor pointer = unwind_stack_at(state, frame + SIGNAL_VECTORS_OFFSET);
    uint64_t vectors = cursor_u64(&pointer);
    return cursor_u16(&segment) == USER_CODE_SEGMENT && vectors % SIGNAL_VECTORS_ALIGNMENT == 0 &&
           vectors - (frame + SIGNAL_FRAME_SIZE) < SIGNAL_VECTORS_ALIGNMENT;
}

static bool leave_signal_frame(struct unwind_state *state)
{
    static const uint8_t order[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,
                                    RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP};
    if (!is_signal_frame(state, state->registers[RSP]))
        return false;
    struct cursor saved = unwind_stack_at(state, state->registers[RSP] + SIGNAL_REGISTERS_OFFSET);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        state->registers[order[i]] = cursor_u64(&saved);
    state->address = cursor_u64(&saved);
    state->known_registers = REGISTER_BIT(RIP) - 1;
    state->is_return_address = false;
    return true;
}

const struct unwind_machine unwind_machine_x86_64 = {
    .word_size = sizeof(uint64_t),
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .program_counter = RIP,
    .callee_saved = CALLEE_SAVED,
    .code_address_mask = UINT64_MAX,
    .leave_kernel_frame = leave_signal_frame,
    /* mov $15,%rax or %eax; syscall */
    .signal_returns = {MACHINE_CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"),
                       MACHINE_CODE("\xb8\x0f\0\0\0\x0f\x05")},
    .perf_order = {from_perf, COUNT_OF(from_perf), PERF_RIP},
    .core_order = {from_core, COUNT_OF(from_core), CORE_RIP},
    .frame_pointer_rule = &frame_pointer,
    .python_call_rule = &python_call,
    .python_trampolines = python_trampolines,
    .python_trampoline_count = COUNT_OF(python_trampolines),
};
