/* Gives each innermost task one stack, which goes on through the tasks that await it. */
#include "formats/base/limits.h"
#include "libsym/python/sampler.h"
#include "libsym/python/states.h"

enum {
    NANOSECONDS_BETWEEN_ASYNCIO_LOOKS = 20 * 1000 * 1000,
};

/* A program may import asyncio at any time. */
static void look_for_asyncio(struct python_sampler *sampler)
{
    struct python_process *process = &sampler->process;
    struct error err;
    if (sampler->tasks.offsets.task_node || sampler->tick.time < sampler->next_asyncio_look)
        return;
    sampler->tasks.process = process;
    sampler->next_asyncio_look = sampler->tick.time + NANOSECONDS_BETWEEN_ASYNCIO_LOOKS;
    if (image_list_read(&process->images, &err) == 0 && tasks_find_asyncio(&sampler->tasks, &err)) {
        report_warn(process->watch->session.report, WARNING_PYTHON_UNREADABLE, "%s", err.message);
        sampler->next_asyncio_look = UINT64_MAX;
    }
}

/* Replaces `stack`. One more frame than the limit lets the usual pass mark the cut. */
static bool gather_stack(const struct task_table *table, const struct python_task *task, merged_list *stack)
{
    stack->count = 0;
    for (uint32_t count = task->frame_count;; task = &table->tasks.items[task->parent]) {
        while (count-- > 0 && stack->count <= MOST_FRAMES) {
            if (!vector_push(stack, (struct merged_frame){
                                        MERGED_PYTHON, table->frames.items[task->first_frame + count].site}))
                return false;
        }
        if (task->parent == NO_INDEX || stack->count > MOST_FRAMES)
            return true;
        count = task->parent_frames;
    }
}

/* A running task has its thread's state, if that is still where the task was. */
static const char *label_of(struct python_sampler *sampler, const struct python_task *task,
                            struct sample_choice choice)
{
    struct python_process *process = &sampler->process;
    struct python_thread *thread = task->thread;
    if (!process->watch->wants_states)
        return NULL;
    if (!task->is_running)
        return choice.wants_idle ? IDLE_LABEL : NULL;
    struct thread_state state = {0};
    if (thread_is_asleep(process->target, thread->system))
        state = choice.wants_idle ? states_of_sleeper(process, thread) : state;
    else if (frames_read(process, thread, (struct frame_request){0}) == READ_SOUND)
        state = states_of_runner(process, thread);
    return state_label_at(
        state, standpoint_of(&sampler->tasks.frames.items[task->first_frame + task->frame_count - 1]));
}

/* Many tasks wait in the same place, and share one sample. */
static bool add_weight(struct python_sampler *sampler, struct python_thread *thread, uint32_t stack,
                       bool is_running)
{
    struct profile *profile = sampler->process.watch->profile;
    uint32_t row = index_map_get(&sampler->sample_by_stack, thread->key, stack);
    struct profile_sample *sample = row < profile->samples.count ? &profile->samples.items[row] : NULL;
    if (is_running || !sample || sample->time != sampler->tick.time || sample->stack != stack ||
        sample->thread != thread->profile_thread)
        return index_map_put(&sampler->sample_by_stack, thread->key, stack, profile->samples.count) &&
               sampler_add_sample(sampler, thread, stack, is_running);
    sample->weight += sampler->tick.weight;
    sample->extra_count++;
    profile->is_weighted = true;
    return true;
}

static bool sample_task(struct python_sampler *sampler, const struct python_task *task,
                        struct sample_choice choice)
{
    /* A task whose thread has ended is run by a loop that is left. */
    struct python_thread *thread = task->thread ? task->thread : sampler->tasks.threads.items[0].thread;
    if (task->has_blocker || task->is_nested || task->frame_count == 0 || !thread->system ||
        (choice.wants_only_gil && !(task->is_running && thread->is_attached)))
        return true;
    merged_list *stack = &sampler->process.stack;
    return gather_stack(&sampler->tasks, task, stack) &&
           add_weight(sampler, thread, sampler_intern_stack(sampler, stack, label_of(sampler, task, choice)),
                      task->is_running);
}

void sampler_take_tasks(struct python_sampler *sampler, struct sample_choice choice)
{
    struct python_watch *watch = sampler->process.watch;
    look_for_asyncio(sampler);
    watch->dropped_reads += !tasks_read(&sampler->tasks) && proc_live_thread(sampler->process.target->pid);
    for (uint32_t i = 0; !watch->out_of_memory && i < sampler->tasks.tasks.count; i++)
        watch->out_of_memory |= !sample_task(sampler, &sampler->tasks.tasks.items[i], choice);
}
