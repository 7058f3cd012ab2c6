/* Turns the sampler's stacks and threads into rows of the profile. */
#include <stdio.h>

#include "libsym/python/sampler.h"

enum {
    /* A name is read at a thread's first sample, and again ever more rarely, since it may be given late. */
    NAME_READ_FACTOR = 16,
};

static uint32_t named_location(struct python_watch *watch, uint32_t frame)
{
    return frame == NO_INDEX ? NO_INDEX
                             : raw_stacks_location(&watch->session.raw, LOCATION_NAMED, 0, frame, NULL);
}

/* It is spelt as perf would show its trampoline, so that profiles of both kinds compare. */
static uint32_t locate_site(struct python_watch *watch, const struct python_site *site)
{
    struct profile *profile = watch->profile;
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
    return named_location(
        watch, profile_intern_call(profile, &function, (struct profile_frame){.line = site->line}));
}

uint32_t sampler_location(struct python_sampler *sampler, struct merged_frame frame)
{
    struct python_watch *watch = sampler->process.watch;
    if (frame.kind == MERGED_NATIVE)
        return frame.row;
    if (frame.kind == MERGED_GAP)
        return named_location(watch, profile_intern_label(watch->profile, NATIVE_GAP_LABEL, CATEGORY_OTHER));
    while (sampler->location_of_site.count <= frame.row) {
        if (!vector_push(&sampler->location_of_site, NO_INDEX))
            return NO_INDEX;
    }
    uint32_t *location = &sampler->location_of_site.items[frame.row];
    if (*location == NO_INDEX)
        *location = locate_site(watch, &sampler->process.codes.sites.items[frame.row]);
    return *location;
}

static uint32_t add_label(struct python_watch *watch, uint32_t stack, const char *label)
{
    enum category category = CATEGORY_OTHER;
    profile_is_own_label(bytes_of_string(label), &category);
    uint32_t location = named_location(watch, profile_intern_label(watch->profile, label, category));
    return location == NO_INDEX ? NO_INDEX : raw_stacks_intern(&watch->session.raw, stack, location);
}

uint32_t sampler_intern_stack(struct python_sampler *sampler, const merged_list *frames, const char *label)
{
    sampler->locations.count = 0;
    for (uint32_t i = 0; i < frames->count; i++) {
        uint32_t location = sampler_location(sampler, frames->items[i]);
        if (location == NO_INDEX || !vector_push(&sampler->locations, location))
            return NO_INDEX;
    }
    uint32_t stack =
        raw_stacks_add(&sampler->process.watch->session.raw, &sampler->locations, &sampler->trail);
    return label && stack != NO_INDEX ? add_label(sampler->process.watch, stack, label) : stack;
}

/* A process gets its row with its first thread. */
static bool add_process(struct python_sampler *sampler, uint64_t now)
{
    struct profile *profile = sampler->process.watch->profile;
    const struct target *target = sampler->process.target;
    sampler->row = profile->processes.count;
    return vector_push(
        &profile->processes,
        (struct profile_process){now, now, target->pid, .name = profile_string(profile, target->name)});
}

/* Before 3.10 several Python threads may be one of the system's. */
static bool add_thread(struct python_sampler *sampler, struct python_thread *thread, uint64_t now)
{
    struct profile *profile = sampler->process.watch->profile;
    int32_t id = thread->system->id;
    thread->profile_thread = index_map_get(&sampler->thread_by_id, (uint64_t)id, 0);
    if (thread->profile_thread != NO_INDEX)
        return true;
    thread->profile_thread = profile->threads.count;
    return (sampler->thread_by_id.count || add_process(sampler, now)) &&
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

bool sampler_add_sample(struct python_sampler *sampler, struct python_thread *thread, uint32_t stack,
                        bool is_running)
{
    struct profile *profile = sampler->process.watch->profile;
    uint64_t now = sampler->tick.time;
    if (stack == NO_INDEX || (thread->sample_count++ == 0 && !add_thread(sampler, thread, now)))
        return false;
    if (is_time_to_read_name(thread->sample_count))
        threads_read_name(&sampler->process.threads, thread, &profile->strings);
    struct profile_thread *row = &profile->threads.items[thread->profile_thread];
    row->name = thread->name == EMPTY_STRING ? row->name : thread->name;
    row->end_time = now + profile->interval;
    profile->processes.items[row->process].end_time = row->end_time;
    struct profile_sample sample = {
        .time = now,
        .weight = sampler->tick.weight,
        .stack = stack,
        .thread = thread->profile_thread,
        .cpu_microseconds = is_running ? (uint32_t)(profile->interval * sampler->tick.weight / 1000) : 0,
    };
    profile->is_weighted |= sample.weight != 1;
    return vector_push(&profile->samples, sample);
}
