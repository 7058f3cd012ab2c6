/* Chooses threads, and interns their stacks. */
#include "libsym/python/sampler.h"

#include <stdio.h>

enum {
    /* A name is read at a thread's first sample, and again ever more rarely, since it may be given late. */
    NAME_READ_FACTOR = 16,
};

static uint32_t named_location(struct python_session *session, const struct profile_function *function,
                               uint32_t line)
{
    struct profile_frame frame = {.address = NO_ADDRESS,
                                  .function = profile_intern_function(session->profile, function),
                                  .symbol = NO_INDEX,
                                  .file = function->file,
                                  .line = line};
    uint32_t row = frame.function == NO_INDEX ? NO_INDEX : profile_intern_frame(session->profile, &frame);
    return row == NO_INDEX ? NO_INDEX : raw_stacks_location(&session->raw, LOCATION_NAMED, 0, row, NULL);
}

/* It is spelt as perf would show its trampoline, so that profiles of both kinds compare. */
static uint32_t locate_site(struct python_session *session, const struct python_site *site)
{
    struct profile *profile = session->profile;
    char *spelling;
    if (asprintf(&spelling, "py::%s:%s", profile_text(profile, site->qualified_name),
                 profile_text(profile, site->file)) < 0)
        return NO_INDEX;
    struct profile_function function = {.name = site->qualified_name,
                                        .spelling = profile_string(profile, spelling),
                                        .module = NO_INDEX,
                                        .file = site->file,
                                        .line = site->first_line,
                                        .category = CATEGORY_PYTHON,
                                        .is_script = true};
    free(spelling);
    return named_location(session, &function, site->line);
}

static uint32_t location_of(struct python_sampler *sampler, struct merged_frame frame)
{
    struct python_session *session = sampler->process.session;
    if (frame.kind == MERGED_NATIVE)
        return frame.row;
    if (frame.kind == MERGED_GAP) {
        struct profile_function label = {.name = profile_string(session->profile, NATIVE_GAP_LABEL),
                                         .module = NO_INDEX,
                                         .category = CATEGORY_OTHER};
        return named_location(session, &label, 0);
    }
    while (sampler->location_of_site.count <= frame.row) {
        if (!vector_push(&sampler->location_of_site, NO_INDEX))
            return NO_INDEX;
    }
    uint32_t *location = &sampler->location_of_site.items[frame.row];
    if (*location == NO_INDEX)
        *location = locate_site(session, &sampler->process.codes.sites.items[frame.row]);
    return *location;
}

/* The stack is not empty. NO_INDEX when memory runs out. */
static uint32_t intern_stack(struct python_sampler *sampler, const merged_list *frames)
{
    if (!vector_reserve(&sampler->last_frames, frames->count) ||
        !vector_reserve(&sampler->last_stacks, frames->count))
        return NO_INDEX;
    uint32_t stack = NO_INDEX;
    for (uint32_t depth = 0; depth < frames->count; depth++) {
        struct merged_frame frame = frames->items[frames->count - 1 - depth];
        struct merged_frame *last = &sampler->last_frames.items[depth];
        if (depth >= sampler->last_frames.count || last->kind != frame.kind || last->row != frame.row) {
            uint32_t location = location_of(sampler, frame);
            stack = location == NO_INDEX ? NO_INDEX
                                         : raw_stacks_intern(&sampler->process.session->raw, stack, location);
            if (stack == NO_INDEX)
                return NO_INDEX;
            *last = frame;
            sampler->last_stacks.items[depth] = stack;
            sampler->last_frames.count = depth + 1;
        }
        stack = sampler->last_stacks.items[depth];
    }
    return stack;
}

static bool add_process(struct python_sampler *sampler, uint64_t now)
{
    struct profile *profile = sampler->process.session->profile;
    const struct target *target = sampler->process.target;
    sampler->row = profile->processes.count;
    sampler->has_row =
        vector_push(&profile->processes,
                    (struct profile_process){now, now, target->pid, profile_string(profile, target->name)});
    return sampler->has_row;
}

/* Before 3.13 several Python threads may be one of the system's. */
static bool add_thread(struct python_sampler *sampler, struct python_thread *thread, uint64_t now)
{
    struct profile *profile = sampler->process.session->profile;
    int32_t id = thread->system->id;
    thread->profile_thread = index_map_get(&sampler->thread_by_id, (uint64_t)id, 0);
    if (thread->profile_thread != NO_INDEX)
        return true;
    thread->profile_thread = profile->threads.count;
    return (sampler->has_row || add_process(sampler, now)) &&
           vector_push(&profile->threads,
                       (struct profile_thread){now, now, id, sampler->row,
                                               profile_string(profile, thread->system->name)}) &&
           index_map_put(&sampler->thread_by_id, (uint64_t)id, 0, thread->profile_thread);
}

static bool is_time_to_read_name(uint32_t sample_count)
{
    while (sample_count && sample_count % NAME_READ_FACTOR == 0)
        sample_count /= NAME_READ_FACTOR;
    return sample_count == 1;
}

static bool add_sample(struct python_sampler *sampler, struct python_thread *thread, uint64_t now)
{
    struct profile *profile = sampler->process.session->profile;
    if (thread->sample_count++ == 0 && !add_thread(sampler, thread, now))
        return false;
    if (is_time_to_read_name(thread->sample_count))
        threads_read_name(&sampler->process.threads, thread, &profile->strings);
    struct profile_thread *row = &profile->threads.items[thread->profile_thread];
    row->name = thread->name == EMPTY_STRING ? row->name : thread->name;
    row->end_time = now + profile->interval;
    profile->processes.items[row->process].end_time = row->end_time;
    struct profile_sample sample = {
        .time = now,
        .weight = 1,
        .stack = thread->last_stack,
        .thread = thread->profile_thread,
        .cpu_microseconds = thread->system->is_running ? (uint32_t)(profile->interval / 1000) : 0,
    };
    return vector_push(&profile->samples, sample);
}

/* A thread that has not run since its last sample still has that stack. */
static void sample_thread(struct python_sampler *sampler, struct python_thread *thread,
                          struct sample_choice choice, uint64_t now)
{
    struct python_process *process = &sampler->process;
    struct python_session *session = process->session;
    struct target *target = process->target;
    if (!thread->system || (choice.wants_only_gil && !thread->is_attached) ||
        !target->operations->poll_thread(target, thread->system))
        return;
    thread->has_last_stack &= !thread->system->may_have_run;
    if (!thread->system->is_running && !choice.wants_idle)
        return;
    if (!thread->has_last_stack) {
        if (!python_process_read(process, thread)) {
            session->dropped_reads += target->operations->poll_thread(target, thread->system);
            return;
        }
        thread->last_stack = process->frames.count ? intern_stack(sampler, &process->stack) : NO_INDEX;
        thread->has_last_stack = true;
        session->out_of_memory |= process->frames.count && thread->last_stack == NO_INDEX;
    }
    session->out_of_memory |= thread->last_stack != NO_INDEX && !add_sample(sampler, thread, now);
}

bool sampler_take(struct python_sampler *sampler, struct sample_choice choice, uint64_t now)
{
    struct thread_table *table = &sampler->process.threads;
    enum threads_outcome outcome = threads_look(table);
    sampler->process.session->out_of_memory |= outcome == THREADS_OUT_OF_MEMORY;
    for (uint32_t i = 0; outcome == THREADS_LISTED && i < table->threads.count; i++)
        sample_thread(sampler, &table->threads.items[i], choice, now);
    return outcome == THREADS_LISTED;
}

void sampler_close(struct python_sampler *sampler)
{
    python_process_close(&sampler->process);
    index_map_free(&sampler->thread_by_id);
    vector_free(&sampler->location_of_site);
    vector_free(&sampler->last_frames);
    vector_free(&sampler->last_stacks);
}
