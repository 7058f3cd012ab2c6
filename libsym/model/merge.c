/* Copies one profile's tables into another's, each in turn, so that a row's references are renumbered
 * already. */
#include "libsym/model/merge.h"

#include <math.h>
#include <sys/param.h>

#define INTERVAL_TOLERANCE 0.02

typedef VECTOR(uint32_t) row_list;

struct merger {
    struct profile *whole;
    const struct profile *part;
    /* The row in the whole of each row of the part. */
    row_list modules, functions, symbols, frames, stacks, events;
    uint32_t first_process;
    uint32_t first_thread;
};

static struct profile_event *find_event(const struct profile *profile, const char *name)
{
    for (uint32_t i = 0; i < profile->events.count; i++) {
        if (strcmp(profile_text(profile, profile->events.items[i].name), name) == 0)
            return &profile->events.items[i];
    }
    return NULL;
}

static int check_rates(const struct profile_event *first, const struct profile_event *second,
                       struct error *err)
{
    static const char cure[] = "for recordings, --weight period adds up what they stand for";
    if (first->interval && second->interval &&
        fabs((double)first->interval / (double)second->interval - 1) > INTERVAL_TOLERANCE)
        return error_set(err, "a sample stands for %.3g ms in one and %.3g ms in the other; %s",
                         (double)first->interval / 1e6, (double)second->interval / 1e6, cure);
    bool are_known = (first->period || first->interval) && (second->period || second->interval);
    if (are_known && first->period != second->period)
        return error_set(err, "a sample stands for another number of events in each; %s", cure);
    return 0;
}

static int refuse_events(const char *first, const char *second, struct error *err)
{
    return error_set(err, "one has %s and the other %s, and unlike events are not added up", first, second);
}

int merge_check_units(const struct profile *first, const struct profile *second, bool adds_events_up,
                      struct error *err)
{
    if (first->has_only_stacks != second->has_only_stacks)
        return error_set(
            err, "collapsed stacks do not say what they count, so they go only with other collapsed stacks");
    const char *first_event = profile_text(first, first->events.items[0].name);
    const char *second_event = profile_text(second, second->events.items[0].name);
    if (adds_events_up && strcmp(first_event, second_event) != 0)
        return refuse_events(first_event, second_event, err);
    if (first->weights_are_counts != second->weights_are_counts)
        return error_set(err, "one has periods and the other only counts of samples");
    for (uint32_t i = 0; first->weights_are_counts && i < second->events.count; i++) {
        const struct profile_event *event = &second->events.items[i];
        const struct profile_event *like = find_event(first, profile_text(second, event->name));
        if (like && like->origin && event->origin &&
            strcmp(profile_text(first, like->origin), profile_text(second, event->origin)) != 0)
            return refuse_events(profile_text(first, like->origin), profile_text(second, event->origin), err);
        if (like && check_rates(like, event, err))
            return -1;
    }
    return 0;
}

static uint32_t text_of(const struct merger *merger, uint32_t string)
{
    return string_intern(&merger->whole->strings, string_bytes(&merger->part->strings, string));
}

static uint32_t row_in(const row_list *rows, uint32_t row)
{
    return row == NO_INDEX ? NO_INDEX : rows->items[row];
}

static bool add_row(row_list *rows, uint32_t row)
{
    return row != NO_INDEX && vector_push(rows, row);
}

static uint64_t time_of(const struct merger *merger, uint64_t time)
{
    if (time == 0 || time == NO_TIME)
        return time;
    return merger->whole->start_time + (MAX(time, merger->part->start_time) - merger->part->start_time);
}

static uint32_t add_module(struct merger *merger, struct profile_module module)
{
    struct profile *whole = merger->whole;
    module.name = text_of(merger, module.name);
    module.path = text_of(merger, module.path);
    module.build_id = text_of(merger, module.build_id);
    module.breakpad_id = text_of(merger, module.breakpad_id);
    module.architecture = text_of(merger, module.architecture);
    for (uint32_t i = 0; i < whole->modules.count; i++) {
        const struct profile_module *known = &whole->modules.items[i];
        if (known->path == module.path && known->build_id == module.build_id &&
            known->breakpad_id == module.breakpad_id && known->has_file_offsets == module.has_file_offsets)
            return i;
    }
    return vector_push(&whole->modules, module) ? whole->modules.count - 1 : NO_INDEX;
}

static bool add_code(struct merger *merger)
{
    const struct profile *part = merger->part;
    bool ok = true;
    for (uint32_t i = 0; ok && i < part->modules.count; i++)
        ok = add_row(&merger->modules, add_module(merger, part->modules.items[i]));
    for (uint32_t i = 0; ok && i < part->functions.count; i++) {
        struct profile_function function = part->functions.items[i];
        function.name = text_of(merger, function.name);
        function.spelling = text_of(merger, function.spelling);
        function.file = text_of(merger, function.file);
        function.module = row_in(&merger->modules, function.module);
        ok = add_row(&merger->functions, profile_intern_function(merger->whole, &function));
    }
    for (uint32_t i = 0; ok && i < part->symbols.count; i++) {
        struct profile_symbol symbol = part->symbols.items[i];
        symbol.module = row_in(&merger->modules, symbol.module);
        symbol.name = text_of(merger, symbol.name);
        ok = add_row(&merger->symbols, profile_intern_symbol(merger->whole, &symbol));
    }
    return ok;
}

static bool add_stacks(struct merger *merger)
{
    const struct profile *part = merger->part;
    bool ok = true;
    for (uint32_t i = 0; ok && i < part->frames.count; i++) {
        struct profile_frame frame = part->frames.items[i];
        frame.function = row_in(&merger->functions, frame.function);
        frame.symbol = row_in(&merger->symbols, frame.symbol);
        frame.file = text_of(merger, frame.file);
        frame.tier = text_of(merger, frame.tier);
        ok = add_row(&merger->frames, profile_intern_frame(merger->whole, &frame));
    }
    for (uint32_t i = 0; ok && i < part->stacks.count; i++) {
        const struct profile_stack *stack = &part->stacks.items[i];
        ok = add_row(&merger->stacks,
                     profile_intern_stack(merger->whole, row_in(&merger->stacks, stack->parent),
                                          row_in(&merger->frames, stack->frame)));
    }
    return ok;
}

static bool add_threads(struct merger *merger)
{
    const struct profile *part = merger->part;
    bool ok = true;
    for (uint32_t i = 0; ok && i < part->processes.count; i++) {
        struct profile_process process = part->processes.items[i];
        process.start_time = time_of(merger, process.start_time);
        process.end_time = time_of(merger, process.end_time);
        process.name = text_of(merger, process.name);
        ok = vector_push(&merger->whole->processes, process);
    }
    for (uint32_t i = 0; ok && i < part->threads.count; i++) {
        struct profile_thread thread = part->threads.items[i];
        thread.start_time = time_of(merger, thread.start_time);
        thread.end_time = time_of(merger, thread.end_time);
        thread.process += merger->first_process;
        thread.name = text_of(merger, thread.name);
        ok = vector_push(&merger->whole->threads, thread);
    }
    return ok;
}

static uint32_t add_event(struct merger *merger, struct profile_event event)
{
    struct profile *whole = merger->whole;
    struct profile_event *known = find_event(whole, profile_text(merger->part, event.name));
    event.name = text_of(merger, event.name);
    event.origin = text_of(merger, event.origin);
    if (!known)
        return vector_push(&whole->events, event) ? whole->events.count - 1 : NO_INDEX;
    event.has_blocked_time |= known->has_blocked_time;
    if (!known->interval && !known->period)
        *known = event;
    known->has_blocked_time = event.has_blocked_time;
    return (uint32_t)(known - whole->events.items);
}

/* Counts with decimals are whole numbers of their smallest unit, so both get the finer one. */
static uint64_t in_finer_unit(uint64_t weight, unsigned decimals, unsigned finer)
{
    for (; decimals < finer; decimals++)
        weight = MIN(weight, UINT64_MAX / 10) * 10;
    return weight;
}

static bool add_samples(struct merger *merger)
{
    struct profile *whole = merger->whole;
    const struct profile *part = merger->part;
    for (uint32_t i = 0; whole->weight_decimals < part->weight_decimals && i < whole->samples.count; i++)
        whole->samples.items[i].weight =
            in_finer_unit(whole->samples.items[i].weight, whole->weight_decimals, part->weight_decimals);
    whole->weight_decimals = MAX(whole->weight_decimals, part->weight_decimals);
    whole->is_weighted |= part->is_weighted;
    whole->marks_all_cuts &= part->marks_all_cuts;
    whole->awaits_symbols |= part->awaits_symbols;
    bool ok = true;
    for (uint32_t i = 0; ok && i < part->events.count; i++)
        ok = add_row(&merger->events, add_event(merger, part->events.items[i]));
    for (uint32_t i = 0; ok && i < part->samples.count; i++) {
        struct profile_sample sample = part->samples.items[i];
        sample.time = time_of(merger, sample.time);
        sample.weight = in_finer_unit(sample.weight, part->weight_decimals, whole->weight_decimals);
        sample.stack = row_in(&merger->stacks, sample.stack);
        sample.thread += merger->first_thread;
        sample.event = row_in(&merger->events, sample.event);
        sample.thread_name = text_of(merger, sample.thread_name);
        ok = vector_push(&whole->samples, sample);
    }
    return ok;
}

static bool add_markers(struct merger *merger)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < merger->part->markers.count; i++) {
        struct profile_marker marker = merger->part->markers.items[i];
        marker.time = time_of(merger, marker.time);
        marker.end_time = time_of(merger, marker.end_time);
        marker.name = text_of(merger, marker.name);
        marker.thread =
            marker.thread == NO_INDEX ? merger->first_thread : marker.thread + merger->first_thread;
        ok = vector_push(&merger->whole->markers, marker);
    }
    return ok;
}

static bool add_sources(struct merger *merger)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < merger->part->sources.count; i++) {
        const struct profile_source *source = &merger->part->sources.items[i];
        ok = profile_add_source(merger->whole, text_of(merger, source->file), source->text);
    }
    return ok;
}

bool merge_profiles(struct profile *whole, const struct profile *part)
{
    struct merger merger = {whole, part, .first_process = whole->processes.count,
                            .first_thread = whole->threads.count};
    bool ok = add_code(&merger) && add_stacks(&merger) && add_threads(&merger) && add_samples(&merger) &&
              add_markers(&merger) && add_sources(&merger);
    row_list *lists[] = {&merger.modules, &merger.functions, &merger.symbols,
                         &merger.frames,  &merger.stacks,    &merger.events};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vector_free(lists[i]);
    return ok && !whole->strings.out_of_memory;
}
