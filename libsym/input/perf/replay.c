/* Feeds the session a recording's changes in time order, and gives each sample its thread as of its time. */
#include "formats/base/sort.h"
#include "libsym/input/perf/recording.h"

static bool apply_up_to(struct recording *recording, uint64_t time, uint32_t *next)
{
    for (; *next < recording->changes.count && recording->changes.items[*next].time <= time; (*next)++) {
        if (!session_apply(recording->session, &recording->changes.items[*next]))
            return false;
    }
    return true;
}

static bool replay_up_to(struct recording *recording, uint64_t time, uint32_t *next_switch,
                         uint32_t *next_change)
{
    for (; *next_switch < recording->switches.count && recording->switches.items[*next_switch].time <= time;
         (*next_switch)++) {
        struct context_switch *change = &recording->switches.items[*next_switch];
        if (!apply_up_to(recording, change->time, next_change))
            return false;
        change->thread = processes_current_thread(&recording->session->processes, change->pid, change->tid);
        if (change->thread == NO_INDEX)
            return false;
    }
    return apply_up_to(recording, time, next_change);
}

bool recording_replay(struct recording *recording)
{
    if (!vector_sort_by_key(&recording->changes) || !vector_sort_by_key(&recording->switches) ||
        !perf_find_unflagged_execs(recording))
        return false;
    struct session *session = recording->session;
    uint32_t next_switch = 0;
    uint32_t next_change = 0;
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        struct sample_head *sample = &recording->samples.items[i];
        if (!replay_up_to(recording, sample->time, &next_switch, &next_change))
            return false;
        sample->thread =
            session_place_sample(session, sample->time, sample->pid, sample->tid, sample->user_address);
        if (sample->thread == NO_INDEX)
            return false;
        sample->thread_name = session->processes.threads.items[sample->thread].name;
    }
    if (!replay_up_to(recording, NO_TIME, &next_switch, &next_change))
        return false;
    vector_free(&recording->changes);
    return processes_index(&session->processes);
}
