/* The registers, the built-in rules and the kernel's frames of 32-bit x86 Linux. */
#include "formats/base/vector.h"
#include "libsym/unwind/machine.h"

enum dwarf_register {
    EAX,
    ECX,
    EDX,
    EBX,
    ESP,
    EBP,
    ESI,
    EDI,
    EIP,
};

enum {
    CALLEE_SAVED = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
    PERF_EIP = 8,
};

/* A handler's return leaves esp at the signal's number. The saved context follows at once, or, for a handler
 * with SA_SIGINFO, after two pointers, the signal's information and the start of a ucontext. */
enum {
    PLAIN_CONTEXT_OFFSET = 4,
    INFORMATION_OFFSET = 12,
    INFORMED_CONTEXT_OFFSET = 160,
    CONTEXT_SEGMENTS_SIZE = 16,
    CONTEXT_FAULT_SIZE = 8,
    CODE_SEGMENT_UNDER_64_BIT_KERNEL = 0x23,
    CODE_SEGMENT_UNDER_32_BIT_KERNEL = 0x73,
};

static const uint8_t from_perf[] = {EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP};

/* Nothing says what such a function did with the other registers, so none is kept. */
static const struct unwind_rule frame_pointer = {
    .form = UNWIND_FORM_FRAME_POINTER,
    .cfa_register = EBP,
    .cfa_offset = 8,
    .return_offset = -4,
    .saved_registers = REGISTER_BIT(EBP),
    .save_offsets = {-8},
    .keeps_frame_pointer = true,
};

static struct cursor signal_context(const struct unwind_state *state)
{
    uint64_t frame = state->registers[ESP];
    struct cursor pointer = unwind_stack_at(state, frame + sizeof(uint32_t));
    bool has_information = cursor_u32(&pointer) == frame + INFORMATION_OFFSET;
    return unwind_stack_at(state, frame + (has_information ? INFORMED_CONTEXT_OFFSET : PLAIN_CONTEXT_OFFSET));
}

/* The context is known by its code segment, and by holding the stack pointer twice. */
static bool leave_signal_frame(struct unwind_state *state)
{
    static const uint8_t order[] = {EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX};
    struct unwind_state interrupted = *state;
    struct cursor saved = signal_context(state);
    cursor_skip(&saved, CONTEXT_SEGMENTS_SIZE);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        interrupted.registers[order[i]] = cursor_u32(&saved);
    cursor_skip(&saved, CONTEXT_FAULT_SIZE);
    interrupted.address = cursor_u32(&saved);
    interrupted.known_registers = REGISTER_BIT(EIP) - 1;
    interrupted.is_return_address = false;
    uint16_t segment = (uint16_t)cursor_u32(&saved);
    cursor_skip(&saved, sizeof(uint32_t)); /* the flags */
    if ((segment != CODE_SEGMENT_UNDER_64_BIT_KERNEL && segment != CODE_SEGMENT_UNDER_32_BIT_KERNEL) ||
        cursor_u32(&saved) != interrupted.registers[ESP] || cursor_overran(&saved))
        return false;
    *state = interrupted;
    return true;
}

/* System calls go through __kernel_vsyscall in the 32-bit vDSO, which is seldom at hand. It pushes ecx, edx
 * and ebp, so it is known by a stack that repeats those. The way back from the kernel puts eip in ecx, or eip
 * in edx and esp in ecx. */
static bool leave_system_call(struct unwind_state *state)
{
    uint64_t *registers = state->registers;
    struct cursor pushed = unwind_stack_at(state, registers[ESP]);
    uint32_t ebp = cursor_u32(&pushed);
    uint32_t edx = cursor_u32(&pushed);
    uint32_t ecx = cursor_u32(&pushed);
    uint32_t return_address = cursor_u32(&pushed);
    bool has_arguments = edx == registers[EDX] && (ecx == registers[ECX] || registers[ECX] == state->address);
    bool has_left_by_sysexit = registers[EDX] == state->address && registers[ECX] == registers[ESP];
    if (state->is_return_address || ebp != registers[EBP] || !(has_arguments || has_left_by_sysexit) ||
        !return_address)
        return false;
    registers[ESP] += 4 * sizeof(uint32_t);
    state->address = return_address;
    state->known_registers &= CALLEE_SAVED | REGISTER_BIT(ESP);
    state->is_return_address = true;
    return true;
}

static bool leave_kernel_frame(struct unwind_state *state)
{
    return leave_signal_frame(state) || leave_system_call(state);
}

const struct unwind_machine unwind_machine_i386 = {
    .word_size = sizeof(uint32_t),
    .stack_pointer = ESP,
    .frame_pointer = EBP,
    .program_counter = EIP,
    .callee_saved = CALLEE_SAVED,
    .code_address_mask = UINT64_MAX,
    .leave_kernel_frame = leave_kernel_frame,
    /* pop %eax; mov $119,%eax; int $0x80. With SA_SIGINFO: mov $173,%eax; int $0x80 */
    .signal_returns = {MACHINE_CODE("\x58\xb8\x77\0\0\0\xcd\x80"), MACHINE_CODE("\xb8\xad\0\0\0\xcd\x80")},
    .perf_order = {from_perf, COUNT_OF(from_perf), PERF_EIP},
    .frame_pointer_rule = &frame_pointer,
};
