/* Unlike events are never added up, so a tool that shows totals gets one. */
#include "libsym/model/event_choice.h"

enum {
    MOST_EVENTS_LISTED = 20,
};

/* `cycles` also asks for `cycles:u`. */
static bool is_qualified_form(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && name[length] && strchr(":/", name[length]);
}

static uint32_t find_busiest(const struct report_event *events, uint32_t count, const char *wanted)
{
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < count; i++) {
        if (events[i].samples == 0)
            continue;
        if (wanted && strcmp(events[i].name, wanted) == 0)
            return i;
        if ((!wanted || is_qualified_form(events[i].name, wanted)) &&
            (best == NO_INDEX || events[i].samples > events[best].samples))
            best = i;
    }
    return best;
}

/* Those that have samples, but for one. */
static const char *list_others(const struct report_event *events, uint32_t count, uint32_t except,
                               struct report *report)
{
    const char *list = "";
    for (uint32_t i = 0, listed = 0; i < count && listed < MOST_EVENTS_LISTED; i++) {
        if (i != except && events[i].samples)
            list = report_format(report, "%s%s%s", list, listed++ ? ", " : "", events[i].name);
    }
    return list;
}

int event_choice_pick(const struct report_event *events, uint32_t count, const struct sample_filter *filter,
                      struct report *report, uint32_t *only, struct error *err)
{
    *only = filter->event || filter->wants_one_event ? find_busiest(events, count, filter->event) : NO_INDEX;
    const char *others = list_others(events, count, *only, report);
    if (filter->event && *only == NO_INDEX)
        return error_set(err, "has no samples of the event '%s'; it has %s", filter->event, others);
    if (!filter->event && *only != NO_INDEX && *others)
        report_note(report, "showing %s, the event with the most samples; --event chooses %s",
                    events[*only].name, others);
    return 0;
}
