/* Ends a run cleanly on Ctrl-C, or when an input shrinks under its mapping. A closed pipe and a file size
 * limit become failures to write. */
#pragma once

#include "cmd/cli/run.h"

/* The run must stay in place until the process ends, or this is called with NULL. */
void signals_watch(const struct run *run);
