/* One run of a tool: its command line, inputs, outputs, summary and exit status. */
#pragma once

#include "cmd/cli/console.h"
#include "cmd/cli/settings.h"
#include "formats/base/output_file.h"
#include "libsym/input/inputs.h"
#include "libsym/report/report.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_GATE_FAILED = 3,
};

#define RUN_INPUTS_HELP                                                                                      \
    "An input is a perf.data, a bundle, a Firefox profile or samply capture, the text of\n"                  \
    "`perf script`, or collapsed stacks. The default is ./perf.data, and - is stdin. Jitdumps\n"             \
    "and perf maps may be named too, in any order; those that are not named are looked for.\n"

struct run;

struct tool {
    const char *name;
    const char *jobs;           /* for the usage line, where a word comes before the options; or NULL */
    const char *operands;       /* for the usage line */
    const char *examples;       /* whole lines, each "  COMMAND  # what it does"; or NULL */
    const char *description;    /* whole lines */
    const char *default_output; /* NULL if -o is needed */
    const char *spare_output;   /* used where the default one is an input; or NULL */
    const char *default_input;  /* NULL if one is needed */
    bool skips_bad_inputs;      /* see run_skip_input */
    bool opens_own_inputs;      /* its operands are not files, and there may be none */
    /* In place of `default_output`, where that depends on the options; or NULL. */
    const char *(*choose_output)(const struct run *run);
    /* Refuses options that do not go together, with error_usage; or NULL. */
    int (*check_usage)(const struct run *run, struct error *err);
    /* Likewise refuses inputs, now open, that are not what the tool wants; or NULL. */
    int (*check_inputs)(const struct run *run, struct error *err);
    /* Reads the inputs, fills the report and writes to `run->output.sink`. */
    int (*work)(struct run *run, struct error *err);
    /* Runs once the output is in place and the summary is printed; or NULL. */
    int (*afterwards)(struct run *run, struct error *err);
    void *context;
};

struct run {
    const struct tool *tool;
    struct settings settings;
    struct console console;
    input_list inputs;
    text_list input_errors; /* of those that were skipped */
    struct report report;
    volatile bool
        outlives_files;   /* what is cut from a mapped file reads as zeros, and does not end the run */
    bool names_nothing;   /* so the summary gives no share of names */
    bool has_failed_gate; /* a check of the tool's own, which it has reported */
    struct output_file output;
    struct output_file report_file;
};

/* Says `err` and goes on without one input, so that the run fails only at its end. Returns -1, leaving `err`
 * to be said, if that was the last input, the tool needs them all, or memory ran out. */
int run_skip_input(struct run *run, struct error *err);

/* For work that may never end: each warning is said as it arises, and not in the summary. */
void run_warn_at_once(struct run *run);

/* Hands over what has been written, to a reader who may be waiting for it. */
int run_flush(struct run *run, struct error *err);

/* Does all of a main function's work on a zeroed run. The groups' targets may point into it. */
enum exit_status run_tool(struct run *run, const struct tool *tool, const struct option_group *groups,
                          char **arguments);
