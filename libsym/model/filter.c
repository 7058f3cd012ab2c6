/* The sample filters. */
#include "libsym/model/filter.h"

#include <sys/param.h>

static bool is_listed(const id_list *ids, int32_t id)
{
    for (uint32_t i = 0; i < ids->count; i++) {
        if (ids->items[i] == id)
            return true;
    }
    return ids->count == 0;
}

static bool contains_any(const char *text, const text_list *parts)
{
    for (uint32_t i = 0; i < parts->count; i++) {
        if (strstr(text, parts->items[i]))
            return true;
    }
    return parts->count == 0;
}

static bool keeps_span(const struct sample_filter *filter, uint64_t first_time, uint64_t start, uint64_t end)
{
    return MAX(end, first_time) - first_time >= filter->from &&
           (!filter->has_until || MAX(start, first_time) - first_time <= filter->until);
}

bool filter_keeps_marker(const struct sample_filter *filter, uint64_t first_time,
                         const struct profile_marker *marker)
{
    return keeps_span(filter, first_time, marker->time,
                      marker->end_time == NO_TIME ? marker->time : marker->end_time);
}

bool filter_keeps_sample(const struct sample_filter *filter, const struct profile *profile,
                         uint64_t first_time, const struct profile_sample *sample)
{
    const struct profile_thread *thread = &profile->threads.items[sample->thread];
    return keeps_span(filter, first_time, sample->time, sample->time) &&
           is_listed(&filter->pids, profile->processes.items[thread->process].pid) &&
           is_listed(&filter->tids, thread->tid) &&
           contains_any(profile_text(profile, sample->thread_name), &filter->thread_names);
}

bool filter_changes_samples(const struct options *options)
{
    const struct sample_filter *filter = &options->filter;
    return filter->event || filter->pids.count || filter->tids.count || filter->thread_names.count ||
           filter->from || filter->has_until || filter->is_on_cpu || options->is_script_only ||
           options->adds_off_cpu || options->is_tidy || options->focus || options->merges_threads;
}
