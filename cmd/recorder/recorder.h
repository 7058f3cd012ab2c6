/* What jdrec and `jdpy record` share: their options, the command that they start, the signals that end a
 * recording, and the writing of its profile. */
#pragma once

#include <signal.h>

#include "cmd/cli/run.h"
#include "formats/profile/profile.h"

enum profile_format {
    FORMAT_DEFAULT,
    FORMAT_FIREFOX,
    FORMAT_COLLAPSED,
    FORMAT_FLAME_GRAPH,
    FORMAT_PPROF,
    FORMAT_PERF,
};

struct recorder {
    bool writes_perf; /* the tool has that format */
    int32_t pid;
    double rate; /* these two are 0 unless given */
    double seconds;
    enum profile_format format;
    bool wants_open;
    int command_output; /* where the terminal is ours: a descriptor for all that the command prints; or 0 */

    pid_t command; /* or 0 */
    pid_t witness; /* or -1 */
    int witness_socket;
};

/* Setters for its fields. recorder_set_format takes the whole recorder, and recorder_set_seconds allows 0. */
option_setter recorder_set_pid, recorder_set_rate, recorder_set_duration, recorder_set_seconds,
    recorder_set_format;

/* That of -f, or else the one that the output's name suggests. */
enum profile_format recorder_format(const struct recorder *recorder, const struct run *run);

const char *recorder_default_output(const struct recorder *recorder);

int recorder_check_usage(const struct recorder *recorder, const struct run *run, struct error *err);

/* Starts the run's operands as a command, unless there is a pid, and takes over the signals that end a
 * recording. If the profile goes to stdout, the command's output goes to stderr. */
int recorder_begin(struct recorder *recorder, struct run *run, char *const *environment, struct error *err);

/* The first such signal that came, or 0. */
const volatile sig_atomic_t *recorder_ending_signal(void);

/* As with perf and py-spy, a command does not outlast its recording. It gets the signal that ended that,
 * unless it has had it already, or else SIGTERM. */
void recorder_end(struct recorder *recorder, struct run *run);

/* Writes to `run->output.sink`, in any format but FORMAT_PERF. */
int recorder_write(const struct recorder *recorder, struct run *run, struct profile *profile,
                   struct error *err);
