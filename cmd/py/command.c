/* A signal does not say whether it was sent to one process, or to its whole group or service, and many
 * servers take a second one as an order to quit at once. So an idle child stands beside the command as a
 * witness. */
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/py/request.h"

enum {
    MICROSECONDS_FOR_THE_SENDER = 20 * 1000,
};

/* Waits to be asked about a signal, and exits with whether that is pending. */
static _Noreturn void bear_witness(int question)
{
    int number = 0;
    sigset_t pending;
    if (read(question, &number, sizeof number) != sizeof number || sigpending(&pending))
        _exit(false);
    _exit(sigismember(&pending, number) == 1);
}

static void start_witness(struct command *command)
{
    int ends[2];
    command->witness = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    command->witness = fork();
    if (command->witness == 0) {
        close(ends[1]);
        bear_witness(ends[0]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    command->witness_socket = ends[1];
}

/* The witness ends. */
static bool was_sent_to_all(const struct command *command, int signal)
{
    int status = 0;
    if (command->witness < 0)
        return false;
    if (signal)
        usleep(MICROSECONDS_FOR_THE_SENDER);
    bool is_asked = write(command->witness_socket, &signal, sizeof signal) == sizeof signal;
    close(command->witness_socket);
    waitpid(command->witness, &status, 0);
    return is_asked && WIFEXITED(status) && WEXITSTATUS(status);
}

static int spawn(struct command *command, const text_list *words, bool keeps_off_stdout)
{
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (keeps_off_stdout)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int failure = posix_spawnp(&command->pid, words->items[0], &actions, &attributes,
                               (char *const *)words->items, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

int command_start(struct command *command, struct run *run, struct error *err)
{
    text_list *words = &run->settings.paths;
    if (!vector_push(words, NULL))
        return error_memory(err);
    words->count--;
    errno = spawn(command, words, output_path_descriptor(run->settings.output) == STDOUT_FILENO);
    if (errno)
        return error_system(err, "%s: cannot run", words->items[0]);
    start_witness(command);
    return 0;
}

void command_finish(struct command *command, struct run *run, int signal)
{
    bool has_signal = was_sent_to_all(command, signal) && getpgid(command->pid) == getpgrp();
    int status = 0;
    pid_t ended = waitpid(command->pid, &status, WNOHANG);
    if (ended == 0 && !signal) {
        kill(command->pid, SIGTERM);
        console_say(&run->console, TONE_PLAIN, "the recording is over, so the command was sent SIGTERM");
    } else if (ended == 0 && !has_signal) {
        kill(command->pid, signal);
    } else if (ended > 0 && WIFEXITED(status) && WEXITSTATUS(status)) {
        console_say(&run->console, TONE_PLAIN, "the command exited with status %d", WEXITSTATUS(status));
    } else if (ended > 0 && WIFSIGNALED(status) && !signal) {
        console_say(&run->console, TONE_PLAIN, "the command was ended by a signal: %s",
                    strsignal(WTERMSIG(status)));
    }
}
