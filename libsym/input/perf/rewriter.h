/* Writes a recording's records to a new perf.data, with call chains in place of stack copies. */
#pragma once

#include "formats/perf/writer.h"
#include "libsym/input/perf/walker.h"

struct rewriter {
    struct walker walker;
    struct raw_stacks locations; /* all that the samples have, with their unwind rules */
    struct perf_writer writer;
    int descriptor;
    uint64_t *chain_field;
    uint64_t samples;
    uint64_t cut_samples;
};

/* The new file has no name. The recording's events are complete, and the rewriter must not move. Free it
 * whether or not this succeeds. With `judges_chains`, recorded call chains are stored as judged too, so that
 * no sample needs unwind tables again. */
int rewriter_start(struct rewriter *rewriter, struct recording *recording, bool judges_chains,
                   struct error *err);

/* For a record that is not a sample. */
void rewriter_copy(struct rewriter *rewriter, const struct perf_record *record);

/* `sample` was read from `record` with no obstacle. `process` is NO_INDEX if it need not be unwound. False
 * when memory runs out. */
bool rewriter_add_sample(struct rewriter *rewriter, const struct perf_record *record,
                         const struct perf_sample *sample, uint32_t process, uint64_t time);

/* Writes the recording's features, and maps the new file. The caller unmaps it. */
int rewriter_finish(struct rewriter *rewriter, struct mapped_file *result, struct error *err);

void rewriter_free(struct rewriter *rewriter);
