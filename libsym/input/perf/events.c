/* A hybrid CPU counts one event on each kind of core, as cpu_core/cycles/ and cpu_atom/cycles/. Those form a
 * family, named cycles; any other event is a family of its own. */
#include "libsym/input/perf/stacks.h"

#include "formats/base/text.h"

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
    struct family *families;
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
            chooser->families[family] = (struct family){name, 0, NO_INDEX};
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

/* `cycles` also asks for `cycles:u`. */
static bool is_qualified_form(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && name[length] && strchr(":/", name[length]);
}

static uint32_t busiest_family(const struct chooser *chooser, const char *wanted)
{
    const struct family *families = chooser->families;
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < chooser->family_count; i++) {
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
    for (uint32_t i = 0, listed = 0; i < chooser->family_count && listed < MOST_EVENTS_LISTED; i++) {
        if (i != except && chooser->families[i].samples)
            list = report_format(chooser->recording->report, "%s%s%s", list, listed++ ? ", " : "",
                                 chooser->families[i].name);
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
        if (recording->event_samples[i] == 0)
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
    const char *wanted = options->filter.event;
    if (wanted) {
        *only = busiest_family(chooser, wanted);
        if (*only == NO_INDEX)
            return error_set(err, "has no samples of the event '%s'; it has %s", wanted,
                             list_families(chooser, NO_INDEX));
    } else if (options->adds_off_cpu) {
        uint32_t event = timing_event(chooser->recording, blocking_event);
        if (event == NO_INDEX)
            return error_set(err,
                             "has no clock or cycles event for --off-cpu to add to; choose one with --event");
        *only = chooser->family_of_event[event];
    } else {
        *only = options->filter.wants_one_event ? busiest_family(chooser, NULL) : NO_INDEX;
        if (*only != NO_INDEX && *list_families(chooser, *only))
            report_note(chooser->recording->report,
                        "showing %s, the event with the most samples; --event chooses %s",
                        chooser->families[*only].name, list_families(chooser, *only));
    }
    return 0;
}

static bool assign_rows(struct chooser *chooser, uint32_t only, struct selection *selection)
{
    struct profile *profile = selection->profile;
    const struct recording *recording = chooser->recording;
    const uint64_t *samples = recording->event_samples;
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        uint32_t index = chooser->family_of_event[i];
        struct family *family = &chooser->families[index];
        bool is_wanted = only == NO_INDEX ? family->samples > 0 : index == only;
        if (is_wanted && family->row == NO_INDEX) {
            family->row = profile->events.count;
            struct profile_event row = {profile_string(profile, family->name),
                                        perf_event_counts_time(&recording->file.events.items[i])};
            if (!vector_push(&profile->events, row))
                return false;
        }
        if (is_wanted && (selection->main_event == NO_INDEX || samples[i] > samples[selection->main_event]))
            selection->main_event = i;
        selection->event_rows[i] = family->row;
    }
    return true;
}

int perf_choose_events(struct selection *selection, struct error *err)
{
    struct recording *recording = selection->recording;
    struct chooser chooser = {
        .recording = recording,
        .families = recording_allocate_by_event(recording, sizeof(struct family)),
        .family_of_event = recording_allocate_by_event(recording, sizeof(uint32_t)),
    };
    selection->event_rows = recording_allocate_by_event(recording, sizeof(uint32_t));
    selection->main_event = NO_INDEX;
    selection->blocking_event = find_blocking_event(recording);
    if (!chooser.families || !chooser.family_of_event || !selection->event_rows ||
        !form_families(&chooser, &selection->profile->strings))
        return error_memory(err);
    report_families(&chooser);
    uint32_t only = NO_INDEX;
    if (pick_family(&chooser, selection->blocking_event, &only, err))
        return -1;
    return assign_rows(&chooser, only, selection) ? 0 : error_memory(err);
}
