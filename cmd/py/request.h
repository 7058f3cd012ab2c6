/* What jdpy is asked to do, and its jobs. */
#pragma once

#include <cJSON.h>

#include "cmd/recorder/recorder.h"
#include "libsym/python/recorder.h"

enum job {
    JOB_NONE,
    JOB_DUMP,
    JOB_RECORD,
    JOB_TOP,
    JOB_COUNT,
};

struct request {
    enum job job;
    struct recorder recorder; /* its pid is for every job */
    bool wants_native;
    bool is_nonblocking;
    bool wants_subprocesses;
    bool wants_tasks;

    const char *core;
    bool wants_json;
    bool wants_locals;

    struct sample_choice choice;
    bool wants_states;
    double delay; /* seconds between top's tables, or 0 */
};

/* The watch takes over a zeroed profile, and must not move. Its end adds its last warnings to the report. */
void py_start_watch(struct python_watch *watch, struct profile *profile, struct run *run,
                    const struct request *request);
void py_end_watch(struct python_watch *watch);

/* The jobs write to `run->output.sink`. */
int py_dump(struct run *run, const struct request *request, struct python_watch *watch, struct error *err);
int py_record(struct run *run, struct request *request, struct python_watch *watch, struct error *err);
int py_top(struct run *run, struct request *request, struct python_watch *watch, struct error *err);

/* For record and top, between recorder_begin and recorder_end. */
int py_sample(const struct request *request, struct python_watch *watch, struct onlooker onlooker,
              struct error *err);

/* Reads the facts of a dump, as `--json` prints them. NULL if that fails. The text form is drawn from the
 * same tree. */
cJSON *dump_gather(struct python_process *process, struct error *err);
void dump_write_text(const cJSON *dump, struct sink *out);

/* The fields that any process has. */
cJSON *dump_describe_target(const struct target *target);
