/* Shows a profile in the user's browser. */
#pragma once

#include "cmd/cli/console.h"

/* Serves the file to the Firefox Profiler, on the loopback interface and under a random path, and opens its
 * link. Ctrl-C and SIGTERM then end this call, and not the process. */
int server_show(const char *profile_path, struct console *console, struct error *err);

/* Starts the first command of $BROWSER's colon-separated list that exists, or else xdg-open. The link takes
 * the place of a word %s, or comes last. The browser outlives this process. */
int browser_open(const char *link, struct error *err);
