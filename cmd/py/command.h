/* The command that jdpy record starts. */
#pragma once

#include <sys/types.h>

#include "cmd/cli/run.h"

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
