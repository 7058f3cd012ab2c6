/* Any path that the code can take gives the same frame. The danger is a path that it cannot take: one that
 * goes on after a call that never returns. So paths with fewer calls come first, and calls are checked. */
#include "libsym/unwind/derive_search.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "libsym/unwind/clone.h"

enum {
    CALL_ALIGNMENT = 16,
    LONGEST_SWITCH = 6, /* instructions, from the check of its range to its jump */
    NEAREST_COLD_PART = 1 << 15,
    /* Of x86-64 Linux. */
    SYSTEM_SIGRETURN = 15,
    SYSTEM_EXIT = 60,
    SYSTEM_EXIT_GROUP = 231,
};

struct search {
    struct deriver *deriver;
    struct search_level *level;
    unsigned depth;
    uint64_t goal;
    uint32_t steps_left;
    uint32_t calls_left;
    bool has_lost_path;
    bool is_contradicted; /* two paths without calls came to one place with different stacks */
};

enum progress {
    PATH_GOES_ON,
    PATH_ENDED,
    PATH_ARRIVED,
};

static enum search_result search_on_level(struct deriver *deriver, unsigned depth, uint64_t start,
                                          uint64_t goal, struct derive_state *state);

/* It lasts until the next call. NULL when memory runs out. */
static struct known_instruction *instruction_at(struct deriver *deriver, uint64_t address)
{
    const struct derive_source *source = &deriver->source;
    uint32_t index =
        index_map_intern(&deriver->instruction_index, address, 0, &deriver->instructions,
                         (struct known_instruction){
                             .instruction = x86_decode(deriver->disassembler,
                                                       source->code_at(source->context, address), address)});
    deriver->out_of_memory |= index == NO_INDEX;
    return index == NO_INDEX ? NULL : &deriver->instructions.items[index];
}

static enum progress lose_path(struct search *search)
{
    search->has_lost_path = true;
    return PATH_ENDED;
}

static void put_aside(struct search *search, path_list *list, const struct path *path)
{
    if (list->count == MOST_WAITING_PATHS)
        lose_path(search);
    else
        search->deriver->out_of_memory |= !vector_push(list, *path);
}

/* The stack is aligned at every call. A path that has run into the start of a function is a word off. */
static bool is_aligned(const struct path *path, int32_t offset)
{
    struct value stack = path->state.registers[X86_RSP];
    return stack.term != path->call_stack.term ||
           ((int64_t)stack.offset + offset - path->call_stack.offset) % CALL_ALIGNMENT == 0;
}

static bool never_returns(const struct deriver *deriver, const struct x86_instruction *transfer)
{
    return transfer->target == X86_TARGET_SLOT &&
           deriver->source.never_returns(deriver->source.context, (uint64_t)transfer->number);
}

/* NOLINTBEGIN(misc-no-recursion): SEARCH_LEVELS bounds it. */

static enum search_result search_callee(struct search *search, const struct x86_instruction *call)
{
    struct deriver *deriver = search->deriver;
    unsigned depth = search->depth + 1;
    if (never_returns(deriver, call))
        return SEARCH_FAILED;
    if (call->target != X86_TARGET_DIRECT)
        return SEARCH_FOUND_PAST_CALLS;
    if (depth == SEARCH_LEVELS)
        return SEARCH_UNFINISHED;
    uint32_t result = index_map_get(&deriver->callees, (uint64_t)call->number, depth);
    if (result == NO_INDEX) {
        struct derive_state state;
        result = search_on_level(deriver, depth, (uint64_t)call->number, GOAL_RETURN, &state);
        deriver->out_of_memory |= !index_map_put(&deriver->callees, (uint64_t)call->number, depth, result);
    }
    return result;
}

/* False if the path cannot go on after the call that it stands at. */
static bool pass_call(struct search *search, struct path *path)
{
    const struct derive_source *source = &search->deriver->source;
    const struct known_instruction *known = instruction_at(search->deriver, path->address);
    if (!known || search->calls_left == 0) {
        lose_path(search);
        return false;
    }
    search->calls_left--;
    struct x86_instruction call = known->instruction;
    enum search_result callee = search_callee(search, &call);
    struct function_bounds bounds = {.end = UINT64_MAX};
    bool has_bounds = source->find_function(source->context, path->address, &bounds);
    /* Without a symbol to say where the function ends, it takes proof that the callee can return. */
    if (callee == SEARCH_UNFINISHED && !has_bounds)
        lose_path(search);
    if (callee == SEARCH_FAILED || (callee == SEARCH_UNFINISHED && !has_bounds))
        return false;
    /* Compilers need not align the stack for a callee that calls nothing itself. */
    if (callee != SEARCH_FOUND || !has_bounds) {
        if (!is_aligned(path, 0))
            return false;
        path->call_stack = path->state.registers[X86_RSP];
    }
    path->function_end = bounds.end;
    derive_state_apply(&path->state, &search->level->terms, &call);
    path->address += call.size;
    return true;
}

/* After a clone, the child runs the same code on another stack. Only the parent reaches a return. */
static bool can_pass_system_call(const struct search *search, const struct path *path)
{
    struct value number = path->state.registers[X86_RAX];
    if (number.term != TERM_ZERO || number.offset == X86_64_CLONE || number.offset == X86_64_CLONE3)
        return search->goal == GOAL_RETURN;
    return number.offset != SYSTEM_SIGRETURN && number.offset != SYSTEM_EXIT &&
           number.offset != SYSTEM_EXIT_GROUP;
}

/* A callee is searched from its start, so its return must find the stack as it was. */
static enum progress reach_return(const struct search *search, const struct path *path)
{
    struct value stack = path->state.registers[X86_RSP];
    if (search->goal != GOAL_RETURN || !is_aligned(path, WORD_SIZE) || derive_state_slot(&path->state, stack))
        return PATH_ENDED;
    bool is_sound = stack.term != X86_RSP || (search->depth ? stack.offset == 0 : stack.offset >= 0);
    return is_sound && (search->depth == 0 || stack.term == X86_RSP) ? PATH_ARRIVED : PATH_ENDED;
}

/* A jump through a slot is a tail call. Any other computed jump may as well be a switch. */
static enum progress follow_jump(struct search *search, struct path *path, const struct x86_instruction *jump)
{
    if (jump->target == X86_TARGET_DIRECT) {
        path->address = (uint64_t)jump->number;
        path->function_end = UINT64_MAX;
        return PATH_GOES_ON;
    }
    if (never_returns(search->deriver, jump))
        return PATH_ENDED;
    /* A callee that jumps with the stack as it found it is taken to return, whichever that is. */
    struct value stack = path->state.registers[X86_RSP];
    if (jump->target == X86_TARGET_SLOT ||
        (search->depth && derive_is_same(stack, (struct value){X86_RSP, 0})))
        return reach_return(search, path);
    /* A longjmp has changed stacks by now. */
    return stack.term == X86_RSP ? lose_path(search) : PATH_ENDED;
}

static bool starts_switch(struct deriver *deriver, uint64_t address)
{
    for (int left = LONGEST_SWITCH; left; left--) {
        const struct known_instruction *known = instruction_at(deriver, address);
        if (!known || known->instruction.action < X86_OTHER || known->instruction.action > X86_STORE)
            return known && known->instruction.action == X86_JUMP &&
                   known->instruction.target == X86_TARGET_COMPUTED;
        address += known->instruction.size;
    }
    return false;
}

/* GCC may check a switch's range although its default case cannot be reached. That case has no code, so the
 * branch leads to whatever follows the function, or its cold part. */
static bool may_lead_nowhere(struct deriver *deriver, uint64_t next, uint64_t target)
{
    struct function_bounds bounds = {next - MIN(next, NEAREST_COLD_PART), next + NEAREST_COLD_PART, false};
    deriver->source.find_function(deriver->source.context, next, &bounds);
    return (target < bounds.start || target >= bounds.end) && starts_switch(deriver, next);
}

/* Returns mostly lie ahead, so the side that leads further comes first, unless it passes the goal. */
static void follow_branch(struct search *search, struct path *path, const struct x86_instruction *branch)
{
    uint64_t target = (uint64_t)branch->number;
    uint64_t next = path->address + branch->size;
    uint64_t function_end = path->function_end;
    if (may_lead_nowhere(search->deriver, next, target)) {
        path->address = next;
        return;
    }
    bool is_taken_first = target > next && target <= search->goal;
    path->address = is_taken_first ? next : target;
    path->function_end = is_taken_first ? function_end : UINT64_MAX;
    put_aside(search, &search->level->paths, path);
    path->address = is_taken_first ? target : next;
    path->function_end = is_taken_first ? UINT64_MAX : function_end;
}

static bool is_first_visit(struct search *search, const struct path *path, struct known_instruction *known)
{
    struct value stack = path->state.registers[X86_RSP];
    bool is_first = known->last_search[search->depth] != search->level->search_count;
    known->last_search[search->depth] = search->level->search_count;
    if (search->depth == 0 && is_first)
        known->stack_pointer = stack;
    else if (search->depth == 0 && path->call_stack.term == TERM_NONE &&
             stack.term == known->stack_pointer.term)
        search->is_contradicted |= stack.offset != known->stack_pointer.offset;
    return is_first;
}

static enum progress take_step(struct search *search, struct path *path)
{
    if (path->address >= path->function_end)
        return PATH_ENDED;
    if (path->address == search->goal)
        return PATH_ARRIVED;
    struct known_instruction *known = instruction_at(search->deriver, path->address);
    if (!known || !is_first_visit(search, path, known))
        return PATH_ENDED;
    const struct x86_instruction *instruction = &known->instruction;
    switch (instruction->action) {
    case X86_UNKNOWN:
        return lose_path(search);
    case X86_TRAP:
        return PATH_ENDED;
    case X86_RETURN:
        return reach_return(search, path);
    case X86_JUMP:
        return follow_jump(search, path, instruction);
    case X86_CALL:
        put_aside(search, &search->level->at_calls, path);
        return PATH_ENDED;
    case X86_SYSTEM_CALL:
        if (!can_pass_system_call(search, path))
            return PATH_ENDED;
        break;
    default:
        break;
    }
    derive_state_apply(&path->state, &search->level->terms, instruction);
    if (instruction->action == X86_BRANCH)
        follow_branch(search, path, instruction);
    else
        path->address += instruction->size;
    return PATH_GOES_ON;
}

/* Follows the waiting paths up to their next calls. True if one arrives, which is then in `path`. */
static bool follow_paths(struct search *search, struct path *path)
{
    path_list *paths = &search->level->paths;
    while (paths->count) {
        *path = paths->items[--paths->count];
        enum progress progress = PATH_GOES_ON;
        for (; progress == PATH_GOES_ON && search->steps_left; search->steps_left--)
            progress = take_step(search, path);
        if (progress == PATH_ARRIVED)
            return true;
        if (progress == PATH_GOES_ON)
            lose_path(search);
    }
    return false;
}

static enum search_result search_on_level(struct deriver *deriver, unsigned depth, uint64_t start,
                                          uint64_t goal, struct derive_state *state)
{
    struct search_level *level = &deriver->levels[depth];
    struct search search = {deriver,
                            level,
                            depth,
                            goal,
                            .steps_left = depth ? MOST_CALLEE_STEPS : MOST_DERIVING_STEPS,
                            .calls_left = depth ? MOST_CALLEE_CALLS : MOST_DERIVING_CALLS};
    level->search_count++;
    level->paths.count = level->at_calls.count = level->terms.sources.count = 0;
    struct path path = {start, UINT64_MAX, .call_stack = {TERM_NONE, 0}};
    derive_state_start(&path.state);
    put_aside(&search, &level->paths, &path);
    for (enum search_result found = SEARCH_FOUND; level->paths.count; found = SEARCH_FOUND_PAST_CALLS) {
        bool has_arrived = follow_paths(&search, &path);
        deriver->out_of_memory |= level->terms.out_of_memory;
        if (search.is_contradicted || deriver->out_of_memory)
            return SEARCH_UNFINISHED;
        *state = path.state;
        if (has_arrived)
            return found;
        while (level->at_calls.count) {
            path = level->at_calls.items[--level->at_calls.count];
            if (pass_call(&search, &path))
                put_aside(&search, &level->paths, &path);
        }
    }
    return search.has_lost_path ? SEARCH_UNFINISHED : SEARCH_FAILED;
}

/* NOLINTEND(misc-no-recursion) */

enum search_result derive_search(struct deriver *deriver, uint64_t start, uint64_t goal,
                                 struct derive_state *state)
{
    if (deriver->instructions.count > MOST_KEPT_INSTRUCTIONS) {
        deriver->instructions.count = 0;
        index_map_free(&deriver->instruction_index);
    }
    return search_on_level(deriver, 0, start, goal, state);
}
