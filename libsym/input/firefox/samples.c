/* Moves a capture's samples into the profile model, a thread at a time. A sample takes several times as much
 * room there as in the text, so they are added up by stack where the tool needs no more than that. */
#include <math.h>
#include <sys/param.h>

#include "formats/base/sort.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/model/filter.h"

#define HEAVIEST_WEIGHT 1e18
#define IDLE_SHARE_WORTH_A_NOTE 0.2

struct totals {
    struct index_map row_by_stack;
    struct profile_sample latest;
};

static uint64_t amount_in(struct cell cell, double otherwise, double most)
{
    return (uint64_t)llround(fmin(fmax(column_number(cell, otherwise), 0), most));
}

/* A null says that the time is not known. */
static bool is_idle(struct cell cpu_time)
{
    return column_number(cpu_time, 1) == 0;
}

static void release(struct column column)
{
    file_release_pages(bytes_of(column.in.start, cursor_offset(&column.in)));
}

int firefox_check_idle_weight(struct named_capture *named, struct error *err)
{
    const struct capture *capture = &named->capture;
    double total = 0;
    double idle = 0;
    bool has_times = false;
    for (uint32_t i = 0; i < capture->threads.count; i++) {
        const struct capture_thread *thread = &capture->threads.items[i];
        struct column weights = capture_column(capture, &thread->samples, "weight");
        struct column cpu_times = capture_column(capture, &thread->samples, "threadCPUDelta");
        for (uint32_t row = 0; row < thread->sample_count; row++) {
            double weight = fmax(column_number(column_next(&weights), 1), 0);
            double cpu_time = column_number(column_next(&cpu_times), -1);
            total += weight;
            idle += cpu_time == 0 ? weight : 0;
            has_times |= cpu_time > 0;
        }
        release(weights);
        release(cpu_times);
    }
    named->has_idle_samples = has_times && idle > 0;
    const char *path = named->input->path;
    if (named->session->options->filter.is_on_cpu)
        return has_times ? 0
                         : error_set(err, "%s: has no CPU times, so it does not tell which samples used none",
                                     path);
    if (has_times && idle >= IDLE_SHARE_WORTH_A_NOTE * total && idle > 0)
        report_note(named->session->report,
                    "%s: %.0f%% of the weight is time in which a thread slept, and used no CPU; --on-cpu "
                    "leaves that out",
                    path, 100 * idle / total);
    return 0;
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
    struct column weights = capture_column(&named->capture, &thread->samples, "weight");
    struct column cpu_times = capture_column(&named->capture, &thread->samples, "threadCPUDelta");
    struct totals totals = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < thread->sample_count; i++) {
        const struct stack_use *use = &thread->uses.items[i];
        struct cell cpu_time = column_next(&cpu_times);
        struct profile_sample sample = {
            .time = use->time,
            .weight = amount_in(column_next(&weights), 1, HEAVIEST_WEIGHT),
            .stack = use->stack == NO_INDEX ? NO_INDEX : stack_rows[use->stack],
            .thread = index,
            .thread_name = profile->threads.items[index].name,
            .cpu_microseconds = (uint32_t)amount_in(cpu_time, 0, UINT32_MAX),
        };
        profile->is_weighted |= sample.weight != 1;
        if ((options->filter.is_on_cpu && is_idle(cpu_time)) ||
            !filter_keeps_sample(&options->filter, profile, first_time, &sample))
            continue;
        ok = options->needs_only_totals ? add_to_total(profile, &totals, &sample)
                                        : vector_push(&profile->samples, sample);
    }
    release(weights);
    release(cpu_times);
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
