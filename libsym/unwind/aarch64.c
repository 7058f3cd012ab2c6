/* The registers, the built-in rules and the signal frame of little-endian aarch64 Linux. */
#include "formats/base/vector.h"
#include "libsym/unwind/machine.h"

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    PERF_PC = 32,
    CALLEE_SAVED = (1 << (FP + 1)) - (1 << 19), /* x19 to x29 */
};

/* A signature takes the bits above the address space, which has 48 on the kernels of servers. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* The kernel's struct rt_sigframe. A frame record follows it, and the handler starts with x29 there. */
enum {
    SIGNAL_REGISTERS_OFFSET = 312, /* x0 to x30, sp, pc */
    SIGNAL_CONTEXTS_OFFSET = 592,
    SIGNAL_FRAME_SIZE = 4688, /* more only when long vectors do not fit */
};

/* The size and the magic number of the floating-point context, which comes first. */
#define FIRST_CONTEXT_HEADER UINT64_C(0x0000021046508001)

static const uint8_t from_perf[] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
    22, 23, 24, 25, 26, 27, 28, FP, LR, SP, UNWIND_NO_REGISTER,
};

#define RECORD_AT(base)                                                                                      \
    .cfa_register = (base), .cfa_offset = 16, .return_offset = -8, .saved_registers = REGISTER_BIT(FP),      \
    .save_offsets = {-16}

static const struct unwind_rule frame_pointer = {
    .form = UNWIND_FORM_FRAME_POINTER,
    RECORD_AT(FP),
    .keeps_frame_pointer = true,
};

static const struct cfi_row entry_row = {
    .cfa = {.kind = CFI_CFA_REGISTER, .base_register = SP},
    .return_register = LR,
};

static const struct unwind_rule no_frame = {.form = UNWIND_FORM_ROW, .row = &entry_row};

static const struct unwind_rule pushed = {
    RECORD_AT(SP),
    .kept_registers = CALLEE_SAVED & ~REGISTER_BIT(FP),
};

static const struct unwind_rule linked = {
    RECORD_AT(FP),
    .kept_registers = CALLEE_SAVED & ~REGISTER_BIT(FP),
    .keeps_frame_pointer = true,
};

/* Five instructions push a frame record, point x29 at it, call, pop it and return. BTI puts a landing pad
 * before them. Pointer authentication signs there instead, and checks before the return. */
static const struct unwind_trampoline python_trampolines[] = {
    {20, {{0, &no_frame}, {4, &pushed}, {8, &linked}, {16, &no_frame}}},
    {24, {{0, &no_frame}, {8, &pushed}, {12, &linked}, {20, &no_frame}}},
    {28, {{0, &no_frame}, {8, &pushed}, {12, &linked}, {20, &no_frame}}},
};

/* The vDSO has no usable rule for its trampoline, and is not at hand on another machine, so the frame is
 * known by its content: the context's header, and a frame record that repeats the saved x29 and x30. */
static bool leave_signal_frame(struct unwind_state *state)
{
    bool has_stack_pointer = state->known_registers & REGISTER_BIT(SP);
    uint64_t frame = has_stack_pointer ? state->registers[SP] : state->registers[FP] - SIGNAL_FRAME_SIZE;
    struct cursor contexts = unwind_stack_at(state, frame + SIGNAL_CONTEXTS_OFFSET);
    if (!(state->known_registers & REGISTER_BIT(FP)) || frame < state->registers[SP] ||
        cursor_u64(&contexts) != FIRST_CONTEXT_HEADER)
        return false;
    struct unwind_state interrupted = *state;
    struct cursor saved = unwind_stack_at(state, frame + SIGNAL_REGISTERS_OFFSET);
    for (unsigned number = 0; number <= SP; number++)
        interrupted.registers[number] = cursor_u64(&saved);
    interrupted.address = cursor_u64(&saved);
    interrupted.known_registers = UINT32_MAX;
    interrupted.is_return_address = false;
    struct cursor record = unwind_stack_at(state, state->registers[FP]);
    if (cursor_u64(&record) != interrupted.registers[FP] ||
        cursor_u64(&record) != interrupted.registers[LR] || cursor_overran(&record) || cursor_overran(&saved))
        return false;
    *state = interrupted;
    return true;
}

const struct unwind_machine unwind_machine_aarch64 = {
    .word_size = sizeof(uint64_t),
    .stack_pointer = SP,
    .frame_pointer = FP,
    .program_counter = UNWIND_NO_REGISTER,
    .callee_saved = CALLEE_SAVED,
    .code_address_mask = ADDRESS_MASK,
    .has_floating_frame_record = true,
    .leave_kernel_frame = leave_signal_frame,
    .has_partial_signal_rules = true,
    .perf_order = {from_perf, COUNT_OF(from_perf), PERF_PC},
    .core_order = {from_perf, COUNT_OF(from_perf), PERF_PC},
    .frame_pointer_rule = &frame_pointer,
    .stub_rule = &no_frame,
    .python_call_rule = &pushed,
    .python_trampolines = python_trampolines,
    .python_trampoline_count = COUNT_OF(python_trampolines),
};
