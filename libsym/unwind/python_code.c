/* The code of CPython's JIT has frames of varying size and builds no frame record, so a step by the frame
 * pointer would fail, or leave out its caller. But it is always entered through a small function of a known
 * shape, whose frame is looked for instead. These shapes are those of x86-64. */
#include "libsym/unwind/python_code.h"

#include "formats/base/vector.h"
#include "formats/ehframe/encoding.h"
#include "libsym/unwind/machine.h"

enum {
    WORD = sizeof(uint64_t),
    SHIM_ALIGNMENT = 4096,
    MOST_PUSHES = 7,
    LARGEST_JIT_FRAME = 32 * WORD,
    LARGEST_ENTRY_FRAME = 12 * WORD,
    FIRST_VERSION_WITH_ENTRY = 15,
    TARGET_REGISTER = 2, /* rcx */
};

/* Up to 3.14, that function is generated too, at the start of each compiled trace's first page. */
struct shim {
    unsigned minor_version;
    uint8_t after_call;
    uint8_t after_pushes[MOST_PUSHES]; /* the offset that follows each; unused ones are 0 */
    uint8_t after_pops[MOST_PUSHES];
    uint8_t size;
    bool pushes_frame_pointer; /* first. Otherwise JIT code does so, wherever it needs that register */
};

static const struct shim shims[] = {
    {13, 0x2d, {1, 3, 5, 7, 9, 10, 11}, {0x65, 0x66, 0x68, 0x6a, 0x6c, 0x6e, 0x6f}, 0x70, true},
    {14, 0x17, {2, 4, 6, 8, 9}, {0x18, 0x1a, 0x1c, 0x1e, 0x20}, 0x21, false},
};

struct search {
    struct unwind_state *state;
    const struct unwind_machine *machine;
    const struct python_evidence *evidence;
    uint64_t stack_pointer;
    uint64_t frame_pointer; /* 0 if it is not known */
    bool has_left_copy;
};

/* 0 outside the copy. */
static uint64_t word_at(struct search *search, uint64_t slot)
{
    struct cursor in = eh_cursor(search->state->stack);
    cursor_skip(&in, slot - search->state->stack_address);
    uint64_t word = cursor_u64(&in);
    search->has_left_copy |= cursor_overran(&in);
    return word;
}

static bool returns_into(struct search *search, uint64_t slot, enum python_place place)
{
    uint64_t address = word_at(search, slot) & search->machine->code_address_mask;
    return address && search->evidence->returns_into(search->evidence->context, address, place);
}

/* JIT code keeps none of its caller's other registers. */
static void return_through(struct search *search, uint64_t slot, uint64_t frame_pointer)
{
    struct unwind_state *state = search->state;
    const struct unwind_machine *machine = search->machine;
    state->address = word_at(search, slot);
    state->is_return_address = true;
    state->registers[machine->stack_pointer] = slot + WORD;
    state->registers[machine->frame_pointer] = frame_pointer;
    state->known_registers =
        REGISTER_BIT(machine->stack_pointer) | (frame_pointer ? REGISTER_BIT(machine->frame_pointer) : 0);
}

static bool is_just_above(uint64_t pointer, uint64_t slot)
{
    return pointer > slot && pointer - slot < SHIM_ALIGNMENT;
}

static uint64_t size_of_pushes(const struct shim *shim, uint64_t offset)
{
    uint64_t words = 0;
    for (unsigned i = 0; i < MOST_PUSHES && shim->after_pushes[i]; i++)
        words += shim->after_pushes[i] <= offset && offset < shim->after_pops[i];
    return words * WORD;
}

/* `bottom` is the shim's stack pointer at `offset` in its code. */
static bool leave_shim(struct search *search, const struct shim *shim, uint64_t offset, uint64_t bottom)
{
    uint64_t slot = bottom + size_of_pushes(shim, offset);
    if (!returns_into(search, slot, IN_INTERPRETER))
        return false;
    uint64_t frame_pointer = search->frame_pointer;
    if (shim->pushes_frame_pointer && slot > bottom) {
        frame_pointer = word_at(search, slot - WORD);
    } else if (!is_just_above(frame_pointer, slot)) {
        /* Either the interpreter has no frame pointer, and nothing needs the register, or JIT code pushed it.
         */
        uint64_t first_push = bottom - 2 * (uint64_t)WORD;
        frame_pointer = first_push >= search->stack_pointer ? word_at(search, first_push) : 0;
        if (!is_just_above(frame_pointer, slot))
            frame_pointer = 0;
    }
    return_through(search, slot, frame_pointer);
    return true;
}

static bool leave_through_shim(struct search *search, const struct shim *shim)
{
    for (uint64_t depth = 0; depth <= LARGEST_JIT_FRAME; depth += WORD) {
        uint64_t slot = search->stack_pointer + depth;
        if (word_at(search, slot) % SHIM_ALIGNMENT == shim->after_call &&
            returns_into(search, slot, IN_GENERATED_CODE) &&
            leave_shim(search, shim, shim->after_call, slot + WORD))
            return true;
    }
    uint64_t offset = search->state->address % SHIM_ALIGNMENT;
    return !search->state->is_return_address && offset < shim->size &&
           leave_shim(search, shim, offset, search->stack_pointer);
}

/* From 3.15 on, JIT code leaves the frame pointer as its entry function set it. */
static bool leave_to_entry(struct search *search)
{
    if (!is_just_above(search->frame_pointer, search->stack_pointer))
        return false;
    uint64_t room = search->frame_pointer - search->stack_pointer;
    for (uint64_t depth = WORD; depth <= room && depth <= LARGEST_ENTRY_FRAME; depth += WORD) {
        if (returns_into(search, search->frame_pointer - depth, IN_JIT_ENTRY)) {
            return_through(search, search->frame_pointer - depth, search->frame_pointer);
            return true;
        }
    }
    return false;
}

static bool leave_jit_code(struct search *search)
{
    unsigned version = search->evidence->minor_version;
    if (search->state->architecture != ARCHITECTURE_X86_64)
        return false;
    for (size_t i = 0; i < COUNT_OF(shims); i++) {
        if ((version == 0 || version == shims[i].minor_version) && leave_through_shim(search, &shims[i]))
            return true;
    }
    return (version == 0 || version >= FIRST_VERSION_WITH_ENTRY) && leave_to_entry(search);
}

/* A trampoline without a frame record, as older versions have: one word, and then its return address. */
static bool is_bare_trampoline(struct search *search)
{
    uint64_t slot = search->stack_pointer + WORD;
    return search->evidence->has_called_interpreter &&
           search->evidence->minor_version < FIRST_VERSION_WITH_ENTRY &&
           returns_into(search, slot, IN_ANY_FILE);
}

/* A trampoline that was interrupted before its call, which goes to the interpreter through rcx. It has pushed
 * one word or none, and the stack's alignment tells which. */
static bool leave_new_trampoline(struct search *search)
{
    struct unwind_state *state = search->state;
    if (state->is_return_address || state->architecture != ARCHITECTURE_X86_64 ||
        !(state->known_registers & REGISTER_BIT(TARGET_REGISTER)) ||
        !search->evidence->returns_into(search->evidence->context, state->registers[TARGET_REGISTER],
                                        IN_INTERPRETER))
        return false;
    uint64_t slot = search->stack_pointer | WORD;
    if (!returns_into(search, slot, IN_INTERPRETER))
        return false;
    uint64_t known = state->known_registers;
    bool is_linked = search->frame_pointer == search->stack_pointer;
    return_through(search, slot, is_linked ? word_at(search, search->stack_pointer) : search->frame_pointer);
    state->known_registers = known;
    return true;
}

enum unwind_result unwind_step_python_code(struct unwind_state *state, const struct python_evidence *evidence)
{
    const struct unwind_machine *machine = unwind_machine_of(state->architecture);
    if (!machine)
        return UNWIND_STUCK;
    if (!machine->python_call_rule)
        return unwind_step(state, machine->frame_pointer_rule);
    bool has_frame_pointer = state->known_registers & REGISTER_BIT(machine->frame_pointer);
    struct search search = {
        .state = state,
        .machine = machine,
        .evidence = evidence,
        .stack_pointer = state->registers[machine->stack_pointer],
        .frame_pointer = has_frame_pointer ? state->registers[machine->frame_pointer] : 0,
    };
    if (evidence->has_called_interpreter && search.frame_pointer == search.stack_pointer)
        return unwind_step(state, machine->python_call_rule);
    if (leave_jit_code(&search) || leave_new_trampoline(&search))
        return UNWIND_STEPPED;
    if (is_bare_trampoline(&search))
        return unwind_step(state, machine->python_call_rule);
    enum unwind_result result = unwind_step(state, machine->frame_pointer_rule);
    return result == UNWIND_STUCK && search.has_left_copy ? UNWIND_COPY_ENDED : result;
}
