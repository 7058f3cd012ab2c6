/* Feeds records to a session as they arrive, and writes them out with their stacks unwound.
 *
 * No jitdump or map is read here, since each lags behind the code that runs. Generated code is unwound by the
 * rules for its runtime, and gets its names when the finished recording is converted. */
#pragma once

#include "libsym/input/perf/rewriter.h"
#include "libsym/input/perf/survey.h"
#include "libsym/record/runtimes.h"

struct live {
    struct options options;
    struct report report; /* which nobody reads: the conversion finds the same problems */
    struct string_table strings;
    struct session session;
    struct input input;
    struct recording recording;
    struct survey survey;
    struct rewriter rewriter;
    struct runtime_setup *setup; /* or NULL */
    bool out_of_memory;
};

/* Takes over `file`, which has its events. `live` must not move. Free it whether or not this succeeds. */
int live_start(struct live *live, struct perf_file *file, const struct options *options, struct error *err);

/* A queue_reader, for records in time order. */
void live_take(void *context, struct bytes records);

/* The result has no name, and the caller unmaps it. */
int live_finish(struct live *live, struct mapped_file *result, struct error *err);

/* Counts the samples and the losses, for a recording that is not converted. */
void live_report(struct live *live, struct report *report);

/* A zeroed one needs no freeing, and may be freed. */
void live_free(struct live *live);
