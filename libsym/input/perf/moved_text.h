/* Finds code that a process has copied to other memory at the same address, as loaders for huge pages do. */
#pragma once

#include "libsym/input/perf/recording.h"

/* Gives each such mapping its `original`. Call it once the modules have their build ids. False when memory
 * runs out. */
bool moved_text_find(struct recording *recording);
