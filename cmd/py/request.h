/* What jdpy is asked to do, its two jobs, and their steps. */
#pragma once

#include <cJSON.h>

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

/* Reads the facts of a dump, as `--json` prints them. NULL if that fails. The text form is drawn from the
 * same tree. */
cJSON *dump_gather(struct python_process *process, bool wants_tasks, struct error *err);
void dump_write_text(const cJSON *dump, struct sink *out);

/* The command that jdpy record starts. */
struct command {
    pid_t pid;
    pid_t witness; /* or -1 */
    int witness_socket;
};

/* Its words are the run's operands. If the profile goes to stdout, the command's output goes to stderr. */
int command_start(struct command *command, struct run *run, struct error *err);

/* As with perf and py-spy, a command does not outlast its recording. It gets the signal that ended that,
 * unless it has had it already, or SIGTERM if `signal` is 0. */
void command_finish(struct command *command, struct run *run, int signal);
