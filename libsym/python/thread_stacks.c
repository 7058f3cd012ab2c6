/* Finds where each thread's C stack lies, from the target's mappings. A guard page ends every stack that the
 * C library makes, so no two share a mapping. */
#include "formats/base/sort.h"
#include "libsym/python/threads.h"

/* The first thread's stack may grow down to the mapping before it. Any other has the C library's structure at
 * its top, and so has the one thread of a process that it forked. */
static void find_stack(const struct target *target, const struct target_regions *regions,
                       struct python_thread *thread)
{
    bool is_below_structure = thread->cframe && thread->cframe < thread->pthread;
    bool is_first = thread->system->id == target->pid && !is_below_structure;
    uint64_t top = is_first ? target->token_address : thread->pthread;
    uint32_t count = vector_count_up_to(&regions->list, top);
    if (count < 2 || top >= regions->list.items[count - 1].end)
        return;
    thread->stack_start =
        is_first ? regions->list.items[count - 2].end : regions->list.items[count - 1].start;
    thread->stack_end = top;
}

void threads_find_stacks(struct thread_table *table)
{
    struct target *target = table->runtime->target;
    struct target_regions regions = {0};
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct python_thread *thread = &table->threads.items[i];
        if (!thread->system || thread->stack_end)
            continue;
        struct error ignored;
        if (regions.list.count == 0 && target->operations->list_regions(target, &regions, &ignored))
            break;
        find_stack(target, &regions, thread);
    }
    target_regions_free(&regions);
}
