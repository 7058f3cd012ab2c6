/* What jdpy is asked to do, and its two jobs. */
#pragma once

#include "cmd/cli/run.h"
#include "libsym/python/recorder.h"

enum job {
    JOB_NONE,
    JOB_DUMP,
    JOB_RECORD,
};

enum profile_format {
    FORMAT_DEFAULT,
    FORMAT_FIREFOX,
    FORMAT_COLLAPSED,
};

struct request {
    enum job job;
    int32_t pid;
    bool wants_native;
    bool is_nonblocking;

    const char *core;
    bool wants_json;
    bool wants_tasks;

    enum profile_format format;
    double rate; /* these two are 0 unless given */
    double seconds;
    struct sample_choice choice;
    bool wants_subprocesses;
};

/* Both write to `run->output.sink`. */
int py_dump(struct run *run, const struct request *request, struct python_watch *watch, struct error *err);
int py_record(struct run *run, const struct request *request, struct python_watch *watch, struct error *err);
