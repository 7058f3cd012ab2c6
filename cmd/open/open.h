/* Shows a profile in the user's browser. */
#pragma once

#include "cmd/cli/run.h"

#define OPEN_HELP "show the profile in the browser, and serve it until Ctrl-C"

/* Refuses an output that cannot be shown. */
int open_check_usage(const struct run *run, struct error *err);

/* Serves the run's output to the Firefox Profiler, on the loopback interface and under a random path, and
 * opens its link. Ctrl-C and SIGTERM then end this call, and not the process. */
int server_show(struct run *run, struct error *err);

/* Starts the first command of $BROWSER's colon-separated list that exists, or else xdg-open. The link takes
 * the place of a word %s, or comes last. The browser outlives this process. */
int browser_open(const char *link, struct error *err);
