/* Looks up the frames that a capture has only as absolute addresses in dumps and maps.
 *
 * One such frame may be different code in two processes, or at two times. It keeps its row for the first
 * answer, and is cloned for each other, along with the stacks that lead from it. */
#include "formats/base/text.h"
#include "libsym/input/firefox/naming.h"

enum {
    /* A call chain holds a stray address now and then. */
    PERCENT_THAT_SHOWS_JIT_CODE = 2,
};

/* What was last worked out for a stack of the tables in hand. */
struct memo {
    uint32_t process_plus_one;
    uint32_t stack;
};

struct walk {
    struct named_capture *named;
    struct session *session;
    struct capture_tables *tables;
    struct memo *memos;
    VECTOR(uint32_t) path;
    struct index_map clones;    /* of frames by location, and of stacks by parent */
    uint64_t *absolute_samples; /* with an absolute frame, by process */
    uint64_t guessed_samples;
    /* The use in hand. */
    uint32_t process;
    uint64_t time;
    bool has_guess;
};

enum clone_kind {
    CLONE_FRAME,
    CLONE_STACK,
};

/* Lists the stack's rows, innermost first, up to one that is known for this process, which it returns. */
static bool climb(struct walk *walk, uint32_t stack, uint32_t *known)
{
    const struct profile_stack *stacks = walk->tables->stacks.items;
    walk->path.count = 0;
    for (; stack != NO_INDEX && walk->memos[stack].process_plus_one != walk->process + 1;
         stack = stacks[stack].parent) {
        if (!vector_push(&walk->path, stack))
            return false;
    }
    *known = stack == NO_INDEX ? NO_INDEX : walk->memos[stack].stack;
    return true;
}

static uint64_t absolute_address_of(const struct walk *walk, uint32_t stack)
{
    return walk->tables->frames.items[walk->tables->stacks.items[stack].frame].absolute_address;
}

/* What a stack's frames show, as its memo while they are surveyed. */
enum {
    HAS_KNOWN_CODE = 1,
    HAS_JIT_CODE = 2,
};

/* A -g chain may run on into junk at its outer end. So an absolute address shows JIT code only if the sample
 * was taken there, or if known code called it. */
static bool survey_use(struct walk *walk, struct stack_use *use, bool is_sample)
{
    uint32_t shown;
    if (!climb(walk, use->stack, &shown))
        return false;
    shown = shown == NO_INDEX ? 0 : shown;
    for (uint32_t i = walk->path.count; i-- > 0;) {
        uint64_t address = absolute_address_of(walk, walk->path.items[i]);
        if (address == NO_ADDRESS)
            shown |= HAS_KNOWN_CODE;
        else if (shown & HAS_KNOWN_CODE)
            shown |= HAS_JIT_CODE;
        walk->memos[walk->path.items[i]] = (struct memo){walk->process + 1, shown};
        if (address != NO_ADDRESS &&
            !processes_assume_code(&walk->session->processes, walk->process, address))
            return false;
    }
    walk->absolute_samples[walk->process] +=
        is_sample && (shown & HAS_JIT_CODE || absolute_address_of(walk, use->stack) != NO_ADDRESS);
    return true;
}

static bool observe_use(struct walk *walk, struct stack_use *use, bool is_sample)
{
    uint64_t address = absolute_address_of(walk, use->stack);
    return !is_sample || address == NO_ADDRESS ||
           jit_set_observe(&walk->session->jit, walk->process, use->time, address);
}

static bool find_location(struct walk *walk, uint64_t address, uint32_t *location)
{
    struct moment moment = moment_at(walk->time);
    struct jit_hit hit;
    *location = NO_INDEX;
    if (!jit_set_find(&walk->session->jit, walk->process, address, NULL, &moment, &hit))
        return true;
    walk->has_guess |= hit.is_guess;
    uint32_t offset = (uint32_t)(address - jit_set_code(&walk->session->jit, hit)->address);
    *location =
        raw_stacks_location(&walk->session->raw, LOCATION_JIT, hit.file, pair_key(hit.code, offset), NULL);
    return *location != NO_INDEX;
}

/* The frame itself, or a clone of it, with the location that it has for the use in hand. */
static uint32_t settle_frame(struct walk *walk, uint32_t frame)
{
    struct capture_frame *row = &walk->tables->frames.items[frame];
    if (row->absolute_address == NO_ADDRESS)
        return frame;
    struct capture_frame settled = *row;
    if (!find_location(walk, row->absolute_address, &settled.location))
        return NO_INDEX;
    if (row->is_settled && row->location != settled.location)
        return index_map_intern(&walk->clones, pair_key(frame, settled.location), CLONE_FRAME,
                                &walk->tables->frames, settled);
    row->location = settled.location;
    row->is_settled = true;
    return frame;
}

static uint32_t settle_stack(struct walk *walk, uint32_t stack, uint32_t parent)
{
    stack_list *stacks = &walk->tables->stacks;
    struct profile_stack row = {parent, settle_frame(walk, stacks->items[stack].frame)};
    if (row.frame == NO_INDEX)
        return NO_INDEX;
    if (row.parent == stacks->items[stack].parent && row.frame == stacks->items[stack].frame)
        return stack;
    return index_map_intern(&walk->clones, pair_key(row.parent, row.frame), CLONE_STACK, stacks, row);
}

static bool depends_on_time(const struct walk *walk)
{
    const struct jit_file *dump = jit_set_file_of(&walk->session->jit, walk->process, JIT_DUMP);
    const struct jit_file *map = jit_set_file_of(&walk->session->jit, walk->process, JIT_MAP);
    return (dump && dump->timeline.reuses_addresses) || (map && map->timeline.reuses_addresses);
}

static bool settle_use(struct walk *walk, struct stack_use *use, bool is_sample)
{
    uint32_t stack;
    if (!climb(walk, use->stack, &stack))
        return false;
    bool can_remember = !depends_on_time(walk);
    walk->has_guess = false;
    for (uint32_t i = walk->path.count; i-- > 0;) {
        stack = settle_stack(walk, walk->path.items[i], stack);
        if (stack == NO_INDEX)
            return false;
        if (can_remember)
            walk->memos[walk->path.items[i]] = (struct memo){walk->process + 1, stack};
    }
    use->stack = stack;
    walk->guessed_samples += is_sample && walk->has_guess;
    return true;
}

static bool visit_uses(struct walk *walk, bool (*visit)(struct walk *, struct stack_use *, bool is_sample))
{
    struct capture *capture = &walk->named->capture;
    bool ok = true;
    for (uint32_t i = 0; ok && i < capture->threads.count; i++) {
        struct capture_thread *thread = &capture->threads.items[i];
        if (i == 0 || thread->tables != thread[-1].tables) {
            walk->tables = &capture->tables.items[thread->tables];
            index_map_free(&walk->clones);
            free(walk->memos);
            walk->memos = calloc((size_t)walk->tables->stacks.count + 1, sizeof *walk->memos);
            ok = walk->memos != NULL;
        }
        walk->process = walk->session->processes.threads.items[i].process;
        for (uint32_t use = 0; ok && use < thread->uses.count; use++) {
            walk->time = thread->uses.items[use].time;
            ok = thread->uses.items[use].stack == NO_INDEX ||
                 visit(walk, &thread->uses.items[use], use < thread->sample_count);
        }
    }
    return ok;
}

/* Returns whether any process does. A dump that a marker names is sought for even one such frame. */
static bool mark_processes_with_jit_code(struct walk *walk)
{
    bool has_any = false;
    for (uint32_t i = 0; i < walk->session->processes.processes.count; i++) {
        struct process *process = &walk->session->processes.processes.items[i];
        process->has_anonymous_code =
            text_percent(walk->absolute_samples[i], process->samples) >= PERCENT_THAT_SHOWS_JIT_CODE;
        process->maps_anonymous_code = process->has_anonymous_code;
        if (process->space.mappings.count == 0)
            process->dump_path = EMPTY_STRING;
        has_any |= process->has_anonymous_code;
    }
    return has_any;
}

static void warn(const struct walk *walk)
{
    uint64_t samples = 0;
    for (uint32_t i = 0; i < walk->session->processes.processes.count; i++) {
        const struct process *process = &walk->session->processes.processes.items[i];
        samples += process->samples;
        if (process->has_anonymous_code && !jit_set_file_of(&walk->session->jit, i, JIT_DUMP) &&
            !jit_set_file_of(&walk->session->jit, i, JIT_MAP))
            report_warn(walk->session->report, WARNING_JIT_FILE_MISSING,
                        "%s (pid %d) has frames outside any library, and no dump or map of it was found",
                        profile_text(walk->named->profile, process->facts.name), process->facts.pid);
    }
    jit_report_guesses(walk->session->report, walk->guessed_samples, samples);
}

static int locate(struct walk *walk, struct error *err)
{
    if (!walk->absolute_samples || !visit_uses(walk, survey_use) ||
        !processes_index(&walk->session->processes))
        return error_memory(err);
    walk->named->jit_options.are_shared |= !mark_processes_with_jit_code(walk);
    if (jit_set_match(&walk->session->jit, err))
        return -1;
    if (!visit_uses(walk, observe_use))
        return error_memory(err);
    if (jit_set_align(&walk->session->jit, err))
        return -1;
    if (walk->session->jit.files.count && !visit_uses(walk, settle_use))
        return error_memory(err);
    warn(walk);
    return 0;
}

int firefox_locate_jit_code(struct named_capture *named, struct error *err)
{
    named->jit_options = named->session->options->jit;
    named->session->jit.options = &named->jit_options;
    named->session->jit.clock = (struct recording_clock){
        .has_times = true, .wall_start = nanoseconds_of(named->input->file.status.st_mtim)};
    struct walk walk = {named, named->session,
                        .absolute_samples =
                            calloc((size_t)named->session->processes.processes.count + 1, sizeof(uint64_t))};
    int status = locate(&walk, err);
    free(walk.absolute_samples);
    free(walk.memos);
    vector_free(&walk.path);
    index_map_free(&walk.clones);
    return status;
}
