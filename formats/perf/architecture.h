/* Tells the architecture of a recording that does not state it: an unfinished one, or an old pipe. */
#pragma once

#include "formats/perf/file.h"

/* As `uname -m` spells it, or NULL if the ELF machine, the sampled registers and the first mappings do not
 * tell. */
const char *perf_infer_architecture(struct perf_file *file);
