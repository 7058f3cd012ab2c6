/* Notes the fields that tie a stack together. Frames that a traceback hides are left out: they cannot change
 * while the frames on both sides of them stand. */
#include "libsym/python/sampler.h"

/* Each piece is a whole word, of which `size` bytes count. The snapshot has read it already. */
static uint64_t expect(struct glance *glance, struct snapshot *snapshot, uint64_t address, size_t size)
{
    struct expected_number number = {snapshot_moving_number(snapshot, address, size),
                                     UINT64_MAX >> (sizeof number.mask - size) * 8};
    glance->is_unfit |=
        !gather_add(&glance->gather, address, sizeof number.value) || !vector_push(&glance->expected, number);
    return number.value;
}

static uint64_t expect_word(struct glance *glance, struct snapshot *snapshot, uint64_t address)
{
    return expect(glance, snapshot, address, sizeof(uint64_t));
}

static void expect_same_threads(struct glance *glance, struct thread_table *table,
                                const struct python_state *state)
{
    const struct python_layout *layout = &table->runtime->layout;
    struct snapshot *snapshot = &table->snapshot;
    uint64_t newest = expect_word(glance, snapshot, state->interpreter + layout->interpreter_threads);
    /* A new thread's state may get the address of the last one's. */
    expect(glance, snapshot, newest + serial_offset(layout), sizeof(uint32_t));
    bool is_attached =
        layout->runtime_gil_holder
            ? expect_word(glance, snapshot, table->runtime->address + layout->runtime_gil_holder) ==
                  state->address
            : expect(glance, snapshot, state->address + layout->thread_status, sizeof(uint32_t)) &
                  layout->thread_active_mask;
    glance->is_unfit |= !is_attached;
}

static void expect_same_frames(struct glance *glance, const struct python_layout *layout,
                               struct python_thread *thread)
{
    const python_frame_list *frames = &glance->frames;
    const struct python_state *state = &thread->states.items[0];
    struct snapshot *snapshot = &thread->snapshot;
    uint64_t current =
        layout->thread_frame
            ? state->address + layout->thread_frame
            : expect_word(glance, snapshot, state->address + layout->thread_cframe) + layout->cframe_frame;
    glance->is_unfit |= expect_word(glance, snapshot, current) != frames->items[0].address;
    if (layout->interpreter_code_generation)
        expect_word(glance, snapshot, state->interpreter + layout->interpreter_code_generation);
    for (uint32_t i = 0; i < frames->count; i++) {
        uint64_t frame = frames->items[i].address;
        expect_word(glance, snapshot, frame + layout->frame_previous);
        expect_word(glance, snapshot, frame + layout->frame_code);
        if (i)
            expect(glance, snapshot, frame + layout->frame_instruction, instruction_size(layout));
    }
}

bool glance_prepare(struct glance *glance, struct python_process *process, struct python_thread *thread)
{
    const struct python_layout *layout = &process->runtime.layout;
    const python_frame_list *frames = &process->frames;
    if (!process->threads.has_one_interpreter || thread->states.count != 1 || frames->count == 0 ||
        !vector_reserve(&glance->frames, frames->count))
        return false;
    gather_clear(&glance->gather);
    glance->is_unfit = false;
    glance->expected.count = 0;
    glance->frames.count = frames->count;
    memcpy(glance->frames.items, frames->items, frames->count * sizeof frames->items[0]);
    expect_same_threads(glance, &process->threads, &thread->states.items[0]);
    expect_same_frames(glance, layout, thread);
    return !glance->is_unfit &&
           gather_add(&glance->gather, frames->items[0].address + layout->frame_instruction,
                      sizeof(uint64_t));
}

static uint64_t word_of(const struct glance *glance, uint32_t index)
{
    uint64_t word;
    memcpy(&word, gather_piece(&glance->gather, index), sizeof word);
    return word;
}

bool glance_take(struct glance *glance, struct code_cache *codes)
{
    if (!gather_read(&glance->gather, codes->runtime->target))
        return false;
    uint64_t difference = 0;
    for (uint32_t i = 0; i < glance->expected.count; i++)
        difference |= (word_of(glance, i) ^ glance->expected.items[i].value) & glance->expected.items[i].mask;
    /* The interpreter's count of freed code objects is among the expected numbers, where there is one. */
    uint32_t doubted = codes->runtime->layout.interpreter_code_generation ? 0 : glance->frames.count;
    if (difference || !codes_check(codes, glance->frames.items, doubted))
        return false;
    struct python_frame *innermost = &glance->frames.items[0];
    uint64_t instruction = word_of(glance, glance->expected.count);
    bool is_address = instruction_size(&codes->runtime->layout) == sizeof instruction;
    innermost->position.instruction = is_address ? instruction : (uint32_t)instruction;
    innermost->site = codes_site(codes, &innermost->position);
    const struct python_site *site =
        innermost->site == NO_INDEX ? NULL : &codes->sites.items[innermost->site];
    return site && !site->is_return && !site->is_before_start && !codes->has_learnt;
}

void glance_free(struct glance *glance)
{
    gather_free(&glance->gather);
    vector_free(&glance->expected);
    vector_free(&glance->frames);
}
