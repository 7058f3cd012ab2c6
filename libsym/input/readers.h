/* The table of readers: how each kind of input is recognised and read, and what it can be asked for. */
#pragma once

#include "libsym/input/inputs.h"

struct conversion;

struct reader {
    bool (*recognises)(struct bytes contents);
    bool is_lines; /* of text, which perf's own reports can pass for */

    /* The rest is for inputs with samples. */
    const char *description; /* starts a sentence on what it lacks */
    bool has_times;
    bool has_ids;
    bool has_events;
    bool has_code;       /* to be named, so that dumps and maps are of use */
    bool has_binaries;   /* which can be described and packed */
    bool marks_all_cuts; /* a stack that is not under [truncated] is whole, or is counted as unjudged */
    size_t state_size;
    /* Tells the session of the processes, modules and JIT code, and counts the samples. */
    int (*open)(struct conversion *conversion, struct error *err);
    /* Adds the samples that pass the filters to the profile, with named stacks. */
    int (*read)(struct conversion *conversion, struct error *err);
    void (*close)(void *state);
};

const struct reader *readers_row(enum input_kind kind);

/* The error says what the bytes are instead. A bundle is none of the kinds. */
int readers_recognise(struct bytes contents, enum input_kind *kind, struct error *err);
