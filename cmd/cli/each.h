/* --each: one output for each of many captures. */
#pragma once

#include "cmd/cli/run.h"

/* Their target is a `struct settings`. */
extern const struct option_spec each_options[];

/* Says whether --each, --out-dir and -o were used together as they must be. */
int each_check_usage(const struct settings *settings, struct error *err);

/* Does the tool's work for each capture among the run's paths. One that fails does not stop the others. */
enum exit_status each_run(struct run *run);
