/* The sample filters. */
#include "libsym/model/filter.h"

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

bool filter_passes_thread(const struct sample_filter *filter, int32_t pid, int32_t tid, const char *name)
{
    return is_listed(&filter->pids, pid) && is_listed(&filter->tids, tid) &&
           contains_any(name, &filter->thread_names);
}

bool filter_passes_time(const struct sample_filter *filter, uint64_t first_time, uint64_t time)
{
    uint64_t elapsed = time > first_time ? time - first_time : 0;
    return elapsed >= filter->from && (!filter->has_until || elapsed <= filter->until);
}

bool options_change_samples(const struct options *options)
{
    const struct sample_filter *filter = &options->filter;
    return filter->event || filter->pids.count || filter->tids.count || filter->thread_names.count ||
           filter->from || filter->has_until || options->is_script_only || options->adds_off_cpu;
}
