/* Moves a capture's samples into the profile model, a thread at a time. A sample takes several times as much
 * room there as in the text, so they are added up by stack where the tool needs no more than that. */
#include <math.h>
#include <sys/param.h>

#include "formats/base/sort.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/model/filter.h"

#define HEAVIEST_WEIGHT 1e18

struct totals {
    struct index_map row_by_stack;
    struct profile_sample latest;
};

static uint64_t next_amount(struct cursor *column, double otherwise, double most)
{
    return (uint64_t)llround(fmin(fmax(json_to_number(json_take_item(column), otherwise), 0), most));
}

static bool has_room(const struct profile_sample *total, const struct profile_sample *sample)
{
    return total->weight <= UINT64_MAX - sample->weight && total->extra_count < INT32_MAX &&
           total->cpu_microseconds <= UINT32_MAX - sample->cpu_microseconds;
}

static bool add_to_total(struct profile *profile, struct totals *totals, const struct profile_sample *sample)
{
    if (sample->time >= totals->latest.time)
        totals->latest = *sample;
    uint32_t row = index_map_get(&totals->row_by_stack, sample->stack, 0);
    if (row == NO_INDEX || !has_room(&profile->samples.items[row], sample))
        return index_map_put(&totals->row_by_stack, sample->stack, 0, profile->samples.count) &&
               vector_push(&profile->samples, *sample);
    struct profile_sample *total = &profile->samples.items[row];
    total->time = MIN(total->time, sample->time);
    total->extra_count++;
    total->weight += sample->weight;
    total->cpu_microseconds += sample->cpu_microseconds;
    return true;
}

/* A total has the time of its first sample, so a row without weight keeps the time of the thread's last. */
static bool close_totals(struct profile *profile, struct totals *totals)
{
    totals->latest.weight = 0;
    totals->latest.extra_count = -1;
    totals->latest.cpu_microseconds = 0;
    bool ok = totals->row_by_stack.count == 0 || vector_push(&profile->samples, totals->latest);
    index_map_free(&totals->row_by_stack);
    return ok;
}

static bool move_rows(struct named_capture *named, uint32_t index, const uint32_t *stack_rows,
                      uint64_t first_time)
{
    struct profile *profile = named->profile;
    const struct options *options = named->session->options;
    const struct capture_thread *thread = &named->capture.threads.items[index];
    struct bytes weight_text = json_get(&thread->samples, "weight");
    struct bytes cpu_text = json_get(&thread->samples, "threadCPUDelta");
    struct cursor weights = json_enter(weight_text, '[');
    struct cursor cpu_times = json_enter(cpu_text, '[');
    struct totals totals = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < thread->sample_count; i++) {
        const struct stack_use *use = &thread->uses.items[i];
        struct profile_sample sample = {
            .time = use->time,
            .weight = next_amount(&weights, 1, HEAVIEST_WEIGHT),
            .stack = use->stack == NO_INDEX ? NO_INDEX : stack_rows[use->stack],
            .thread = index,
            .thread_name = profile->threads.items[index].name,
            .cpu_microseconds = (uint32_t)next_amount(&cpu_times, 0, UINT32_MAX),
        };
        profile->is_weighted |= sample.weight != 1;
        if (!filter_keeps_sample(&options->filter, profile, first_time, &sample))
            continue;
        ok = options->needs_only_totals ? add_to_total(profile, &totals, &sample)
                                        : vector_push(&profile->samples, sample);
    }
    file_release_pages(weight_text);
    file_release_pages(cpu_text);
    return close_totals(profile, &totals) && ok;
}

bool firefox_move_samples(struct named_capture *named, uint32_t index, const uint32_t *stack_rows,
                          uint64_t first_time)
{
    struct profile *profile = named->profile;
    uint32_t first_row = profile->samples.count;
    bool ok = move_rows(named, index, stack_rows, first_time);
    vector_free(&named->capture.threads.items[index].uses);
    uint32_t count = profile->samples.count - first_row;
    return ok && (count == 0 ||
                  sort_by_key(&profile->samples.items[first_row], count, sizeof(struct profile_sample)));
}
