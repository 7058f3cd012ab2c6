/* The facts of a dump, as `--json` prints them. The text form is drawn from the same tree. */
#pragma once

#include <cJSON.h>

#include "formats/base/sink.h"
#include "libsym/python/process.h"

/* Reads the process. NULL if that fails. */
cJSON *dump_gather(struct python_process *process, bool wants_tasks, struct error *err);

void dump_write_text(const cJSON *dump, struct sink *out);
