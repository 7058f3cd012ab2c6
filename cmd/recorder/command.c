/* Starts and ends a recording's command.
 *
 * A signal does not say whether it was sent to one process, or to its whole group or service, and many
 * servers take a second one as an order to quit at once. So an idle child stands beside the command as a
 * witness. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/recorder/recorder.h"

enum {
    MICROSECONDS_FOR_THE_SENDER = 20 * 1000,
};

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t ending_signal;

static void end_recording(int number)
{
    ending_signal = ending_signal ? ending_signal : number;
}

/* The handlers stay, so that a second signal, as `timeout` sends, does not lose the profile. A shell starts a
 * background job with SIGINT ignored, and a script may still end the recording with it. */
static void take_signals(void)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction before;
        sigaction(endings[i], NULL, &before);
        if (before.sa_handler != SIG_IGN || endings[i] == SIGINT)
            signal(endings[i], end_recording);
    }
}

const volatile sig_atomic_t *recorder_ending_signal(void)
{
    return &ending_signal;
}

/* Waits to be asked about a signal, and exits with whether that is pending. */
static _Noreturn void bear_witness(int question)
{
    int number = 0;
    sigset_t pending;
    if (read(question, &number, sizeof number) != sizeof number || sigpending(&pending))
        _exit(false);
    _exit(sigismember(&pending, number) == 1);
}

static void start_witness(struct recorder *recorder)
{
    int ends[2];
    recorder->witness = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    recorder->witness = fork();
    if (recorder->witness == 0) {
        close(ends[1]);
        bear_witness(ends[0]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    recorder->witness_socket = ends[1];
}

/* The witness ends. */
static bool was_sent_to_all(const struct recorder *recorder, int signal)
{
    int status = 0;
    if (recorder->witness < 0)
        return false;
    if (signal)
        usleep(MICROSECONDS_FOR_THE_SENDER);
    bool is_asked = write(recorder->witness_socket, &signal, sizeof signal) == sizeof signal;
    close(recorder->witness_socket);
    waitpid(recorder->witness, &status, 0);
    return is_asked && WIFEXITED(status) && WEXITSTATUS(status);
}

static int spawn(struct recorder *recorder, const text_list *words, bool keeps_off_stdout,
                 char *const *environment)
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
    if (recorder->command_output) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, recorder->command_output, STDERR_FILENO);
    }
    if (keeps_off_stdout)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int failure = posix_spawnp(&recorder->command, words->items[0], &actions, &attributes,
                               (char *const *)words->items, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static int start_command(struct recorder *recorder, struct run *run, char *const *environment,
                         struct error *err)
{
    text_list *words = &run->settings.paths;
    if (!vector_push(words, NULL))
        return error_memory(err);
    words->count--;
    errno =
        spawn(recorder, words, output_path_descriptor(run->settings.output) == STDOUT_FILENO, environment);
    if (errno)
        return error_system(err, "%s: cannot run", words->items[0]);
    start_witness(recorder);
    return 0;
}

int recorder_begin(struct recorder *recorder, struct run *run, char *const *environment, struct error *err)
{
    /* If it were ignored, no stop would be announced, and the command's status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    if (!recorder->pid && start_command(recorder, run, environment, err))
        return -1;
    take_signals();
    if (recorder->pid && !recorder->seconds && !recorder->command_output && run->console.is_terminal)
        console_say(&run->console, TONE_PLAIN, "recording process %d until it ends, or Ctrl-C",
                    recorder->pid);
    return 0;
}

void recorder_end(struct recorder *recorder, struct run *run)
{
    if (!recorder->command)
        return;
    int signal = ending_signal;
    bool has_signal = was_sent_to_all(recorder, signal) && getpgid(recorder->command) == getpgrp();
    int status = 0;
    pid_t ended = waitpid(recorder->command, &status, WNOHANG);
    if (ended == 0 && !signal) {
        kill(recorder->command, SIGTERM);
        console_say(&run->console, TONE_PLAIN, "the command was still running, so it was sent SIGTERM");
    } else if (ended == 0 && !has_signal) {
        kill(recorder->command, signal);
    } else if (ended > 0 && WIFEXITED(status) && WEXITSTATUS(status)) {
        console_say(&run->console, TONE_PLAIN, "the command exited with status %d", WEXITSTATUS(status));
    } else if (ended > 0 && WIFSIGNALED(status) && !signal) {
        console_say(&run->console, TONE_PLAIN, "the command was ended by a signal: %s",
                    strsignal(WTERMSIG(status)));
    }
}
