/* A hybrid CPU counts one event on each kind of core, as cpu_core/cycles/ and cpu_atom/cycles/. Those form a
 * family, named cycles; any other event is a family of its own. */
#include "libsym/input/perf/events.h"

#include <sys/param.h>

#include "formats/base/text.h"

#define SECOND UINT64_C(1000000000)
#define DEFAULT_INTERVAL UINT64_C(1000000)

enum {
    MOST_EVENTS_LISTED = 20,
};

struct family {
    const char *name;
    uint64_t samples;
    uint32_t row;
};

struct chooser {
    const struct recording *recording;
    VECTOR(struct family) families;
    VECTOR(uint32_t) family_of_event;
    struct index_map hybrid_by_name;
};

uint64_t event_interval(const struct perf_event *event)
{
    if (event->period_or_frequency == 0)
        return DEFAULT_INTERVAL;
    if (event->has_frequency)
        return MAX(SECOND / event->period_or_frequency, 1);
    return perf_event_counts_time(event) ? event->period_or_frequency : DEFAULT_INTERVAL;
}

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

static bool add_to_family(struct chooser *chooser, uint32_t event, struct string_table *strings)
{
    const struct recording *recording = chooser->recording;
    const char *name = recording->file.events.items[event].name;
    const char *shared_name = name_without_core(name, recording->report);
    uint32_t key = shared_name ? string_intern_text(strings, shared_name) : NO_INDEX;
    uint32_t family = index_map_get(&chooser->hybrid_by_name, key, 0);
    if (family != NO_INDEX) {
        chooser->families.items[family].name = shared_name;
    } else {
        family = chooser->families.count;
        if (!vector_push(&chooser->families, (struct family){name, 0, NO_INDEX}) ||
            (shared_name && !index_map_put(&chooser->hybrid_by_name, key, 0, family)))
            return false;
    }
    chooser->families.items[family].samples += recording->event_samples.items[event];
    return vector_push(&chooser->family_of_event, family);
}

/* Naming one core's event keeps it apart from the other's. */
static bool form_families(struct chooser *chooser, struct string_table *strings)
{
    const struct recording *recording = chooser->recording;
    const char *wanted = recording->options->filter.event;
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        if (wanted && name_without_core(wanted, recording->report))
            index_map_free(&chooser->hybrid_by_name);
        if (!add_to_family(chooser, i, strings))
            return false;
    }
    return true;
}

static void report_families(const struct chooser *chooser)
{
    struct report *report = chooser->recording->report;
    if (chooser->families.count == chooser->family_of_event.count ||
        chooser->recording->options->reports_file_events)
        return;
    report->events.count -= chooser->family_of_event.count;
    for (uint32_t i = 0; i < chooser->families.count; i++)
        report_add_event(report, chooser->families.items[i].name, chooser->families.items[i].samples);
    report_note(report, "joined the events that a hybrid CPU counts on each kind of core");
}

/* `cycles` also asks for `cycles:u`. */
static bool is_qualified_form(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && name[length] && strchr(":/", name[length]);
}

static uint32_t busiest_family(const struct chooser *chooser, const char *wanted)
{
    const struct family *families = chooser->families.items;
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < chooser->families.count; i++) {
        if (families[i].samples == 0)
            continue;
        if (wanted && strcmp(families[i].name, wanted) == 0)
            return i;
        if ((!wanted || is_qualified_form(families[i].name, wanted)) &&
            (best == NO_INDEX || families[i].samples > families[best].samples))
            best = i;
    }
    return best;
}

/* Those that have samples, but for one. */
static const char *list_families(const struct chooser *chooser, uint32_t except)
{
    const char *list = "";
    for (uint32_t i = 0, listed = 0; i < chooser->families.count && listed < MOST_EVENTS_LISTED; i++) {
        if (i != except && chooser->families.items[i].samples)
            list = report_format(chooser->recording->report, "%s%s%s", list, listed++ ? ", " : "",
                                 chooser->families.items[i].name);
    }
    return list;
}

static uint32_t find_blocking_event(const struct recording *recording)
{
    for (uint32_t i = 0; recording->options->adds_off_cpu && i < recording->file.events.count; i++) {
        /* A recording that was cut has lost the tracepoint's name. */
        const char *name = recording->file.events.items[i].name;
        bool is_switch = text_starts_with(name, "sched:sched_switch") ||
                         (text_starts_with(name, "type=") && i + 1 == recording->switch_like_event);
        if (is_switch && recording->event_samples.items[i])
            return i;
    }
    return NO_INDEX;
}

/* Blocked time belongs with an event that measures time: a clock, or else cycles. */
static uint32_t timing_family(const struct chooser *chooser)
{
    uint32_t cycles = NO_INDEX;
    for (uint32_t i = 0; i < chooser->family_of_event.count; i++) {
        const struct perf_event *event = &chooser->recording->file.events.items[i];
        if (chooser->recording->event_samples.items[i] == 0)
            continue;
        if (perf_event_counts_time(event))
            return chooser->family_of_event.items[i];
        if (event->type == EVENT_TYPE_HARDWARE && (uint32_t)event->config == 0)
            cycles = chooser->family_of_event.items[i];
    }
    return cycles;
}

/* Sets `only` to the one family that is wanted, or to NO_INDEX for all. */
static int pick_family(const struct chooser *chooser, uint32_t blocking_family, uint32_t *only,
                       struct error *err)
{
    const struct sample_filter *filter = &chooser->recording->options->filter;
    *only = NO_INDEX;
    if (filter->event) {
        *only = busiest_family(chooser, filter->event);
        return *only != NO_INDEX ? 0
                                 : error_set(err, "has no samples of the event '%s'; it has %s",
                                             filter->event, list_families(chooser, NO_INDEX));
    }
    if (chooser->recording->options->adds_off_cpu) {
        *only = timing_family(chooser) != NO_INDEX ? timing_family(chooser) : blocking_family;
        return *only != NO_INDEX
                   ? 0
                   : error_set(
                         err,
                         "has no clock or cycles event for --off-cpu to add to; choose one with --event");
    }
    if (filter->wants_one_event)
        *only = busiest_family(chooser, NULL);
    if (*only != NO_INDEX && *list_families(chooser, *only))
        report_note(chooser->recording->report,
                    "showing %s, the event with the most samples; --event chooses %s",
                    chooser->families.items[*only].name, list_families(chooser, *only));
    return 0;
}

static bool assign_rows(struct chooser *chooser, uint32_t only, struct profile *profile,
                        struct event_choice *choice)
{
    const struct recording *recording = chooser->recording;
    const uint64_t *samples = recording->event_samples.items;
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        uint32_t index = chooser->family_of_event.items[i];
        struct family *family = &chooser->families.items[index];
        bool is_wanted = only == NO_INDEX ? family->samples > 0 : index == only;
        if (is_wanted && family->row == NO_INDEX) {
            family->row = profile->events.count;
            struct profile_event row = {profile_string(profile, family->name),
                                        perf_event_counts_time(&recording->file.events.items[i])};
            if (!vector_push(&profile->events, row))
                return false;
        }
        if (is_wanted && (choice->main_event == NO_INDEX || samples[i] > samples[choice->main_event]))
            choice->main_event = i;
        if (!vector_push(&choice->rows, family->row))
            return false;
    }
    return true;
}

int choose_events(const struct recording *recording, struct profile *profile, struct event_choice *choice,
                  struct error *err)
{
    struct chooser chooser = {.recording = recording};
    *choice = (struct event_choice){.main_event = NO_INDEX, .blocking_event = find_blocking_event(recording)};
    int status = form_families(&chooser, &profile->strings) ? 0 : error_memory(err);
    uint32_t only = NO_INDEX;
    if (status == 0) {
        report_families(&chooser);
        uint32_t blocking = choice->blocking_event;
        status = pick_family(
            &chooser, blocking == NO_INDEX ? NO_INDEX : chooser.family_of_event.items[blocking], &only, err);
    }
    if (status == 0 && !assign_rows(&chooser, only, profile, choice))
        status = error_memory(err);
    vector_free(&chooser.families);
    vector_free(&chooser.family_of_event);
    index_map_free(&chooser.hybrid_by_name);
    return status;
}
