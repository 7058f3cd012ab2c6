/* The main function of a tool that turns a recording into one output. */
#pragma once

#include "cmd/cli/run.h"
#include "formats/profile/profile.h"

struct converter {
    struct tool tool;  /* converter_run sets its operands, default input, `check_inputs` and `work` */
    bool shows_totals; /* of one event, and no timeline */
    bool takes_each;
    bool takes_sources;
    bool patches_captures; /* a Firefox profile is written back with names, and not through `write` */
    uint64_t largest_usable_output; /* before compression; 0 for any */
    /* Options of its own, stored in `tool.context`, and others stored in the shared settings; or NULL. */
    const struct option_spec *own_options;
    const struct option_spec *own_settings;
    const struct option_spec *comparing_options; /* more of the first kind, under a heading of their own */
    /* Whether several inputs are runs of one program, and not a mistake; or NULL. If so, `add_run` gets the
     * profile of each but the last, which goes to `write`. */
    bool (*takes_runs)(const struct run *run);
    int (*add_run)(struct run *run, const struct profile *profile, struct error *err);
    /* Writes to `run->output.sink`. */
    int (*write)(struct run *run, const struct profile *profile, struct error *err);
};

/* Converts another recording or profile with the same options, to compare with; several are merged. Its
 * warnings count as the run's. Free `base` whether or not this succeeds. */
int converter_import_base(struct run *run, const char *const *paths, uint32_t count, struct profile *base,
                          struct error *err);

enum exit_status converter_run(struct converter *converter, char **arguments);
