/* The steps of a run that only this folder calls. */
#pragma once

#include "cmd/cli/summary.h"

/* The first does the tool's work, and puts `settings.output` in place. The last deletes
 * `report`. */
int run_write_output(struct run *run, struct error *err);
int run_open_report(struct run *run, struct error *err);
int run_commit_report(struct run *run, cJSON *report, struct error *err);

/* --each gives one output for each of many captures. These options' target is a `struct settings`. */
extern const struct option_spec each_options[];

/* Says whether --each, --out-dir and -o were used together as they must be. */
int each_check_usage(const struct settings *settings, struct error *err);

/* Does the tool's work for each capture among the run's paths. One that fails does not stop the others. */
enum exit_status each_run(struct run *run);

/* Ends a run cleanly on Ctrl-C, or when an input shrinks under its mapping. A closed pipe and a file size
 * limit become failures to write. The run must stay in place until the process ends, or this is called with
 * NULL. */
void signals_watch(const struct run *run);
