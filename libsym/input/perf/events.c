/* A hybrid CPU counts one event on each kind of core, as cpu_core/cycles/ and cpu_atom/cycles/. Those form a
 * family, named cycles; any other event is a family of its own. */
#include "libsym/input/perf/stacks.h"

#include "formats/base/text.h"
#include "libsym/model/event_choice.h"

struct chooser {
    const struct recording *recording;
    struct report_event *families;
    uint32_t *family_rows; /* in the profile */
    uint32_t family_count;
    uint32_t *family_of_event;
};

/* `cycles:P` for `cpu_core/cycles/P`, or NULL for an event that is not of one kind of core. */
static const char *name_without_core(const char *name, struct report *report)
{
    static const char *const cores[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/",
                                        "armv8_",    "armv9_",    "apple_"};
    const char *open = strchr(name, '/');
    const char *close = strrchr(name, '/');
    for (size_t i = 0; open != close && i < COUNT_OF(cores); i++) {
        const char *modifiers = close + 1 + (close[1] == ':');
        if (text_starts_with(name, cores[i]))
            return report_format(report, "%.*s%s%s", (int)(close - open - 1), open + 1, *modifiers ? ":" : "",
                                 modifiers);
    }
    return NULL;
}

/* Naming one core's event keeps it apart from the other's. */
static bool form_families(struct chooser *chooser, struct string_table *strings)
{
    const struct recording *recording = chooser->recording;
    const char *wanted = recording->options->filter.event;
    bool joins = !wanted || !name_without_core(wanted, recording->report);
    struct index_map hybrid_by_name = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < recording->file.events.count; i++) {
        const char *name = recording->file.events.items[i].name;
        const char *shared_name = name_without_core(name, recording->report);
        uint32_t key = shared_name ? string_intern_text(strings, shared_name) : NO_INDEX;
        uint32_t family = index_map_get(&hybrid_by_name, key, 0);
        if (family != NO_INDEX) {
            chooser->families[family].name = shared_name;
        } else {
            family = chooser->family_count++;
            chooser->families[family] = (struct report_event){name, 0};
            chooser->family_rows[family] = NO_INDEX;
            ok = !joins || !shared_name || index_map_put(&hybrid_by_name, key, 0, family);
        }
        chooser->families[family].samples += recording->event_samples[i];
        chooser->family_of_event[i] = family;
    }
    index_map_free(&hybrid_by_name);
    return ok;
}

static void report_families(const struct chooser *chooser)
{
    struct report *report = chooser->recording->report;
    if (chooser->family_count == chooser->recording->file.events.count ||
        chooser->recording->options->reports_file_events)
        return;
    report->events.count -= chooser->recording->file.events.count;
    for (uint32_t i = 0; i < chooser->family_count; i++)
        report_add_event(report, chooser->families[i].name, chooser->families[i].samples);
    report_note(report, "joined the events that a hybrid CPU counts on each kind of core");
}

/* Its samples do not say whether the thread blocked, so they need the records of the switches too. */
static bool counts_each_switch(const struct perf_event *event)
{
    return event->type == EVENT_TYPE_SOFTWARE && event->config == SOFTWARE_CONTEXT_SWITCHES &&
           !event->has_frequency && event->period_or_frequency == 1;
}

static uint32_t find_blocking_event(const struct recording *recording)
{
    for (uint32_t i = 0; recording->options->adds_off_cpu && i < recording->file.events.count; i++) {
        /* A recording that was cut has lost the tracepoint's name. */
        const struct perf_event *event = &recording->file.events.items[i];
        bool is_switch = text_starts_with(event->name, "sched:sched_switch") ||
                         (text_starts_with(event->name, "type=") && i + 1 == recording->switch_like_event) ||
                         (counts_each_switch(event) && recording->switches.count);
        if (is_switch && recording->event_samples[i])
            return i;
    }
    return NO_INDEX;
}

/* Blocked time belongs with an event that measures time: a clock, or else cycles, or else `fallback`. */
static uint32_t timing_event(const struct recording *recording, uint32_t fallback)
{
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        const struct perf_event *event = &recording->file.events.items[i];
        if (recording->event_samples[i] == 0 && !perf_is_own_recording(&recording->file.features))
            continue;
        if (perf_event_counts_time(event))
            return i;
        if (event->type == EVENT_TYPE_HARDWARE && (uint32_t)event->config == 0)
            fallback = i;
    }
    return fallback;
}

/* Sets `only` to the one family that is wanted, or to NO_INDEX for all. */
static int pick_family(const struct chooser *chooser, uint32_t blocking_event, uint32_t *only,
                       struct error *err)
{
    const struct options *options = chooser->recording->options;
    if (options->filter.event || !options->adds_off_cpu)
        return event_choice_pick(chooser->families, chooser->family_count, &options->filter,
                                 chooser->recording->report, only, err);
    uint32_t event = timing_event(chooser->recording, blocking_event);
    if (event == NO_INDEX)
        return error_set(err,
                         "has no clock or cycles event for --off-cpu to add to; choose one with --event");
    *only = chooser->family_of_event[event];
    return 0;
}

static struct profile_event describe_event(uint32_t name, const struct perf_event *event)
{
    struct profile_event row = {name, .counts_nanoseconds = perf_event_counts_time(event)};
    if (row.counts_nanoseconds || event->has_frequency)
        row.interval = perf_event_interval(event);
    else
        row.period = event->period_or_frequency;
    return row;
}

static bool assign_rows(struct chooser *chooser, uint32_t only, struct selection *selection)
{
    struct profile *profile = selection->profile;
    const struct recording *recording = chooser->recording;
    const uint64_t *samples = recording->event_samples;
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        uint32_t index = chooser->family_of_event[i];
        const struct report_event *family = &chooser->families[index];
        bool is_wanted = only == NO_INDEX ? family->samples > 0 : index == only;
        if (is_wanted && chooser->family_rows[index] == NO_INDEX) {
            chooser->family_rows[index] = profile->events.count;
            struct profile_event row =
                describe_event(profile_string(profile, family->name), &recording->file.events.items[i]);
            row.has_blocked_time = recording->options->adds_off_cpu;
            if (!vector_push(&profile->events, row))
                return false;
        }
        if (is_wanted && (selection->main_event == NO_INDEX || samples[i] > samples[selection->main_event]))
            selection->main_event = i;
        selection->event_rows[i] = chooser->family_rows[index];
    }
    return true;
}

int perf_choose_events(struct selection *selection, struct error *err)
{
    struct recording *recording = selection->recording;
    struct chooser chooser = {
        .recording = recording,
        .families = recording_allocate_by_event(recording, sizeof(struct report_event)),
        .family_rows = recording_allocate_by_event(recording, sizeof(uint32_t)),
        .family_of_event = recording_allocate_by_event(recording, sizeof(uint32_t)),
    };
    selection->event_rows = recording_allocate_by_event(recording, sizeof(uint32_t));
    selection->main_event = NO_INDEX;
    selection->blocking_event = find_blocking_event(recording);
    if (!chooser.families || !chooser.family_rows || !chooser.family_of_event || !selection->event_rows ||
        !form_families(&chooser, &selection->profile->strings))
        return error_memory(err);
    report_families(&chooser);
    uint32_t only = NO_INDEX;
    if (pick_family(&chooser, selection->blocking_event, &only, err))
        return -1;
    return assign_rows(&chooser, only, selection) ? 0 : error_memory(err);
}
