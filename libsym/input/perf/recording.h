/* A perf recording, surveyed: everything but its stacks.
 *
 * A first pass over the file keeps a few words of each sample, and every change to a process. Those are
 * sorted and fed to the session, which answers for any time. The pass that reads the stacks can then take
 * the samples in file order, with no queue, however far out of order they are. */
#pragma once

#include "formats/perf/kept_samples.h"
#include "formats/perf/records.h"
#include "libsym/input/conversion.h"

struct sample_head {
    uint64_t time;
    uint64_t period;
    uint64_t user_address; /* 0 if it was taken in the kernel */
    uint32_t record;       /* which of the file's sample records it came from */
    uint32_t event;
    int32_t pid;
    int32_t tid;
    union {
        uint32_t counter; /* during the survey: that `period` is a reading of, or NO_INDEX */
        uint32_t thread;  /* from the replay on */
    };
    uint32_t thread_name;
    /* Set by perf_schedule_samples. */
    uint32_t cpu_microseconds;
    uint32_t blocked_intervals : 31; /* of a sample that was made up to stand for blocked time */
    uint32_t was_preempted : 1;      /* of a sched:sched_switch sample */
};

struct context_switch {
    uint64_t time;
    int32_t pid;
    int32_t tid;
    uint32_t thread; /* set by the replay */
    enum switch_kind kind;
};

struct incident {
    uint64_t time;
    uint64_t end_time;
    enum marker_kind kind;
    int32_t pid;
    int32_t tid;
    uint64_t count;
};

/* A marker file that a process announced by mapping it. */
struct mapped_markers {
    uint32_t path;
    int32_t pid;
    int32_t tid;
};

struct losses {
    uint64_t in_buffers;
    uint64_t in_hardware;
    uint64_t total_at_end;
};

enum {
    SAMPLES_BETWEEN_BOOKMARKS = 1024,
};

/* Where a pass may start. */
struct bookmark {
    struct perf_place place;
    uint32_t sample_records; /* before it */
    size_t kept_size;        /* in place of `place`, where the samples are kept */
};

struct recording {
    const struct input *input;
    const struct options *options;
    struct report *report;
    struct session *session;
    struct perf_file file;
    VECTOR(struct change) changes;      /* until they are replayed */
    VECTOR(struct sample_head) samples; /* in time order */
    uint64_t *event_samples;            /* beside the file's events */
    VECTOR(struct context_switch) switches;
    VECTOR(struct incident) incidents;
    VECTOR(struct mapped_markers) marker_files;
    struct losses losses;
    VECTOR(struct bytes) deferred_chains; /* the user parts of call chains that were recorded late */
    struct index_map deferred_by_cookie;
    /* One more than a tracepoint whose samples look like sched:sched_switch's; or 0. */
    uint32_t switch_like_event;
    VECTOR(struct bookmark) bookmarks;
    struct kept_samples kept; /* until they are walked */
    uint32_t sample_records;
    uint32_t longest_call_chain;
    bool has_kernel_samples;
};

/* The row of the table of readers. Its state is a `struct recording`. */
int recording_open(struct conversion *conversion, struct error *err);
int recording_read(struct conversion *conversion, struct error *err);
void recording_close(void *state);

/* The steps of recording_open. */
int recording_survey(struct recording *recording, struct error *err);
void recording_note_kernel_sample(struct recording *recording);
bool recording_replay(struct recording *recording);
bool recording_describe_modules(struct recording *recording);

/* Linux before 3.16 records an exec as a mere change of name. This corrects their kind among the recording's
 * changes, which are in time order. False when memory runs out. */
bool perf_find_unflagged_execs(struct recording *recording);

#define OWN_RECORDER "jdrec"

/* Whether our own recorder made the recording, so that advice has to name its options and not perf's. */
bool perf_is_own_recording(const struct perf_features *features);

/* The command that made the recording, as a shell would take it. Empty if the recording does
 * not say. The results of these two live as long as the report. */
const char *perf_record_command(const struct perf_features *features, struct report *report);

/* The same with `call_graph` in place of its own call graph option, or an outline where that is unclear. */
const char *perf_record_command_with(const struct perf_features *features, const char *call_graph,
                                     struct report *report);

static inline uint32_t recording_process_of(const struct recording *recording,
                                            const struct sample_head *sample)
{
    return recording->session->processes.threads.items[sample->thread].process;
}

/* Of the first sample. A recording of ours may start with a wait, and may have nothing else. */
static inline uint64_t recording_start_time(const struct recording *recording)
{
    uint64_t time = recording->samples.count ? recording->samples.items[0].time : NO_TIME;
    bool counts_switches = recording->switches.count && recording->options->adds_off_cpu &&
                           perf_is_own_recording(&recording->file.features);
    return counts_switches && recording->switches.items[0].time < time ? recording->switches.items[0].time
                                                                       : time;
}

/* Without -T, a recording of one thread has none, and the survey makes them up. */
static inline bool recording_has_times(const struct recording *recording)
{
    return recording->file.events.count && recording->file.events.items[0].sample_fields & SAMPLE_TIME;
}

/* A zeroed row for each of the file's events, which lives as long as the recording. NULL without memory. */
static inline void *recording_allocate_by_event(struct recording *recording, size_t row_size)
{
    return arena_allocate(&recording->file.arena, recording->file.events.count * row_size);
}
