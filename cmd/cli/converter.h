/* The main function of a tool that turns a recording into one output. */
#pragma once

#include "cmd/cli/run.h"
#include "formats/profile/profile.h"

struct converter {
    const char *name;
    const char *description; /* whole lines */
    const char *default_output;
    bool shows_totals; /* of one event, and no timeline */
    bool takes_each;
    bool patches_captures; /* a Firefox profile is written back with names, and not through `write` */
    const char *spare_output;
    uint64_t largest_usable_output; /* before compression; 0 for any */
    /* Options of its own, stored in `context`, and others stored in the shared settings; or NULL. */
    const struct option_spec *own_options;
    const struct option_spec *own_settings;
    void *context;
    /* Refuses options that do not go together; or NULL. */

    int (*check_usage)(const struct settings *settings, void *context, struct error *err);
    /* Writes to `run->output.sink`. */
    int (*write)(struct run *run, const struct profile *profile, void *context, struct error *err);
    /* Runs once the output is in place and the summary is printed; or NULL. */
    int (*afterwards)(struct run *run, void *context, struct error *err);
};

/* Converts another recording or profile with the same options, to compare with. Its warnings count as the
 * run's. Free `base` whether or not this succeeds. */
int converter_import_base(struct run *run, const char *path, struct profile *base, struct error *err);

enum exit_status converter_run(const struct converter *converter, char **arguments);
