/* Finds where each thread's C stack lies. Mappings do not tell: stacks share one if they have no guard pages,
 * or the kind that glibc makes from 2.42. */
#include <sys/param.h>

#include "formats/base/sort.h"
#include "libsym/python/threads.h"

enum {
    MOST_SEARCHED_WORDS = 256,
    FEWEST_SEARCHED_WORDS = 32,
    SMALLEST_STACK = 16 * 1024,
    LARGEST_STRUCTURE = 8 * 1024,
};

/* The C library keeps a thread's structure at the top of its stack, and in it that stack's start and size.
 * The first thread's has no such pair. */
static struct c_stack stack_in_structure(struct target *target, uint64_t pthread)
{
    uint64_t words[MOST_SEARCHED_WORDS];
    size_t count = MOST_SEARCHED_WORDS;
    while (!target_read(target, pthread, words, count * sizeof words[0])) {
        count /= 2;
        if (count < FEWEST_SEARCHED_WORDS)
            return (struct c_stack){0};
    }
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t start = words[i];
        uint64_t size = words[i + 1];
        if (start < pthread && size >= SMALLEST_STACK && size < start &&
            start + size - pthread <= LARGEST_STRUCTURE)
            return (struct c_stack){start, pthread};
    }
    return (struct c_stack){0};
}

/* The first thread's stack holds the target's token, and may grow down to the mapping before it. */
static struct c_stack first_stack_in_mappings(struct target *target)
{
    struct target_regions regions = {0};
    struct c_stack stack = {0};
    struct error ignored;
    if (target->operations->list_regions(target, &regions, &ignored) == 0) {
        uint32_t count = vector_count_up_to(&regions.list, target->token_address);
        if (count >= 2)
            stack = (struct c_stack){regions.list.items[count - 2].end, target->token_address};
    }
    target_regions_free(&regions);
    return stack;
}

/* A core has no token. Its first stack is taken to be all that is above the other threads'. */
static struct c_stack first_stack(struct thread_table *table)
{
    struct target *target = table->runtime->target;
    if (target->token_address) {
        if (!table->first_stack.end)
            table->first_stack = first_stack_in_mappings(target);
        return table->first_stack;
    }
    struct c_stack stack = {0, UINT64_MAX};
    for (uint32_t i = 0; i < table->listed.count; i++)
        stack.start = MAX(stack.start, table->listed.items[i].pthread);
    return stack;
}

/* The first thread, if it has any state, is the one that started Python. */
void thread_stacks_find(struct thread_table *table)
{
    for (uint32_t i = 0; i < table->listed.count; i++) {
        struct listed_state *listed = &table->listed.items[i];
        listed->stack = stack_in_structure(table->runtime->target, listed->pthread);
        if (!listed->stack.end && listed->pthread == vector_last(&table->listed)->pthread)
            listed->stack = first_stack(table);
    }
}
