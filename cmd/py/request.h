/* What jdpy is asked to do, and its jobs. */
#pragma once

#include <cJSON.h>

#include "cmd/recorder/recorder.h"
#include "libsym/python/recorder.h"

enum job {
    JOB_NONE,
    JOB_DUMP,
    JOB_RECORD,
};

struct request {
    enum job job;
    struct recorder recorder; /* its pid is for every job */
    bool wants_native;
    bool is_nonblocking;

    const char *core;
    bool wants_json;
    bool wants_tasks;

    struct sample_choice choice;
    bool wants_subprocesses;
};

/* Both write to `run->output.sink`. */
int py_dump(struct run *run, const struct request *request, struct python_watch *watch, struct error *err);
int py_record(struct run *run, struct request *request, struct python_watch *watch, struct error *err);

/* Reads the facts of a dump, as `--json` prints them. NULL if that fails. The text form is drawn from the
 * same tree. */
cJSON *dump_gather(struct python_process *process, bool wants_tasks, struct error *err);
void dump_write_text(const cJSON *dump, struct sink *out);
