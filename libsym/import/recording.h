/* A perf recording, surveyed: everything but its stacks.
 *
 * A first pass over the file keeps a few words of each sample, and every change to a process. Those are
 * sorted and replayed into tables that answer for any time. The pass that reads the stacks can then take
 * the samples in file order, with no queue, however far out of order they are. */
#pragma once

#include "formats/perf/file.h"
#include "libsym/jit/jit_set.h"
#include "libsym/native/modules.h"

struct sample_head {
    uint64_t time;
    uint64_t period;
    uint64_t user_address; /* 0 if it was taken in the kernel */
    uint32_t record;       /* which of the file's sample records it came from */
    uint32_t event;
    int32_t pid;
    int32_t tid;
    /* Set by the replay. */
    uint32_t thread;
    uint32_t thread_name;
};

enum change_kind {
    CHANGE_MAPPING,
    CHANGE_DUMP,
    CHANGE_NAME,
    CHANGE_EXEC,
    CHANGE_FORK,
    CHANGE_EXIT,
};

struct change {
    uint64_t time;
    enum change_kind kind;
    int32_t pid;
    int32_t tid;
    union {
        struct mapping mapping;
        uint32_t text; /* a name, or a dump's path */
        struct {
            int32_t pid;
            int32_t tid;
        } parent;
    };
};

struct recording {
    const struct input *input;
    const struct options *options;
    struct report *report;
    struct perf_file file;
    enum architecture architecture;
    struct process_table processes;
    struct module_table modules;
    struct jit_set jit;
    uint32_t kernel_module;             /* for kernel addresses outside any mapping */
    VECTOR(struct change) changes;      /* until they are replayed */
    VECTOR(struct sample_head) samples; /* in time order */
    VECTOR(uint64_t) event_samples;     /* beside the file's events */
    uint32_t sample_records;
    uint32_t longest_call_chain;
    bool has_kernel_samples;
};

/* Surveys the one recording among `inputs`, and matches the dumps and maps to it. Names go into `strings`.
 * The arguments outlive the recording, which must not move. Free it whether or not this succeeds. */
int recording_open(struct recording *recording, const input_list *inputs, const struct options *options,
                   struct string_table *strings, struct report *report, struct error *err);

void recording_free(struct recording *recording);

/* The steps of recording_open. */
int recording_survey(struct recording *recording, struct error *err);
bool recording_replay(struct recording *recording);

static inline uint32_t recording_process_of(const struct recording *recording,
                                            const struct sample_head *sample)
{
    return recording->processes.threads.items[sample->thread].process;
}
