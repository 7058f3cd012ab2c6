/* Takes one input with samples, and any dumps and maps, to a finished profile. */
#pragma once

#include "libsym/input/readers.h"
#include "libsym/resolve/session.h"

#define SOLE_EVENT_NAME "samples" /* of an input that tells no events apart */

/* It must not move. */
struct conversion {
    const struct input *input;
    const struct reader *reader;
    void *state; /* the reader's */
    struct session session;
    struct profile *profile;
    VECTOR(const struct input *) marker_files; /* that the user named */
    uint64_t sample_count;                     /* before any filter */
};

/* Reads all but the samples' stacks. The arguments outlive the conversion, and `profile` starts empty. Close
 * the conversion and free the profile whether or not this succeeds. */
int conversion_open(struct conversion *conversion, const input_list *inputs, const struct options *options,
                    struct profile *profile, struct report *report, struct error *err);

/* For the tools that work on the session: fails if the input has put nothing there. */
int conversion_check_has_code(const struct conversion *conversion, struct error *err);

/* Completes the profile, and counts it in the report. The session's files stay open. */
int conversion_read(struct conversion *conversion, struct error *err);

void conversion_close(struct conversion *conversion);

/* All three, for one of several inputs with samples. The report adds up the inputs. */
int conversion_run_one(const input_list *inputs, const struct input *input, const struct options *options,
                       struct profile *profile, struct report *report, struct error *err);

/* All three. Several inputs with samples are merged. */
int conversion_run(const input_list *inputs, const struct options *options, struct profile *profile,
                   struct report *report, struct error *err);
