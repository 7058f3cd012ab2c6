/* Interns locations and the stacks made of them. */
#include "libsym/resolve/raw_stacks.h"

#include <sys/param.h>

enum {
    KIND_BITS = 3,
};

uint32_t raw_stacks_location(struct raw_stacks *raw, enum location_kind kind, uint32_t owner,
                             uint64_t address, bool *is_new)
{
    uint32_t scope = owner << KIND_BITS | kind;
    uint32_t index = index_map_get(&raw->location_index, address, scope);
    if (is_new)
        *is_new = index == NO_INDEX;
    if (index != NO_INDEX)
        return index;
    index = raw->locations.count;
    struct location location = {.address = address, .owner = owner, .kind = kind};
    return vector_push(&raw->locations, location) &&
                   index_map_put(&raw->location_index, address, scope, index)
               ? index
               : NO_INDEX;
}

uint32_t raw_stacks_add(struct raw_stacks *raw, const location_list *frames, stack_trail *trail)
{
    if (!vector_reserve(trail, frames->count))
        return NO_INDEX;
    struct trail_step *step = trail->items;
    const struct trail_step *shared_end = step + MIN(frames->count, trail->count);
    const uint32_t *frame = frames->items + frames->count;
    for (; step < shared_end && step->location == frame[-1]; step++)
        frame--;
    uint32_t stack = step > trail->items ? step[-1].stack : NO_INDEX;
    for (trail->count = 0; frame > frames->items; frame--) {
        stack = raw_stacks_intern(raw, stack, frame[-1]);
        if (stack == NO_INDEX)
            return NO_INDEX;
        *step++ = (struct trail_step){frame[-1], stack};
    }
    trail->count = frames->count;
    return stack;
}

static bool absorb_locations(struct raw_stacks *raw, const struct raw_stacks *other, uint32_t *rows)
{
    for (uint32_t i = 0; i < other->locations.count; i++) {
        const struct location *location = &other->locations.items[i];
        rows[i] = raw_stacks_location(raw, location->kind, location->owner, location->address, NULL);
        if (rows[i] == NO_INDEX)
            return false;
        raw->locations.items[rows[i]] = *location;
    }
    return true;
}

uint32_t *raw_stacks_absorb(struct raw_stacks *raw, struct raw_stacks *other)
{
    uint32_t *locations = calloc((size_t)other->locations.count + 1, sizeof *locations);
    uint32_t *rows = calloc((size_t)other->stacks.count + 1, sizeof *rows);
    arena_adopt(&raw->rules, &other->rules);
    raw->skipped_callers += other->skipped_callers;
    bool ok = locations && rows && absorb_locations(raw, other, locations);
    for (uint32_t i = 0; ok && i < other->stacks.count; i++) {
        const struct profile_stack *stack = &other->stacks.items[i];
        rows[i] = raw_stacks_intern(raw, stack->parent == NO_INDEX ? NO_INDEX : rows[stack->parent],
                                    locations[stack->frame]);
        ok = rows[i] != NO_INDEX;
    }
    free(locations);
    if (ok)
        return rows;
    free(rows);
    return NULL;
}

bool raw_stacks_count(struct raw_stacks *raw, const struct profile *profile)
{
    uint32_t *samples = calloc((size_t)raw->stacks.count + 1, sizeof *samples);
    bool *has_guess = calloc((size_t)raw->stacks.count + 1, sizeof *has_guess);
    bool ok = samples && has_guess;
    for (uint32_t i = 0; ok && i < profile->samples.count; i++) {
        if (profile->samples.items[i].stack != NO_INDEX)
            samples[profile->samples.items[i].stack]++;
    }
    for (uint32_t i = 0; ok && i < raw->stacks.count; i++) {
        const struct profile_stack *stack = &raw->stacks.items[i];
        has_guess[i] = raw->locations.items[stack->frame].kind == LOCATION_JIT_GUESS ||
                       (stack->parent != NO_INDEX && has_guess[stack->parent]);
        raw->guessed_samples += has_guess[i] ? samples[i] : 0;
    }
    for (uint32_t i = raw->stacks.count; ok && i-- > 0;) {
        const struct profile_stack *stack = &raw->stacks.items[i];
        raw->locations.items[stack->frame].hits += samples[i];
        if (stack->parent != NO_INDEX)
            samples[stack->parent] += samples[i];
    }
    free(samples);
    free(has_guess);
    return ok;
}

void raw_stacks_free(struct raw_stacks *raw)
{
    vector_free(&raw->locations);
    vector_free(&raw->stacks);
    index_map_free(&raw->location_index);
    index_map_free(&raw->stack_index);
    arena_free(&raw->rules);
}
