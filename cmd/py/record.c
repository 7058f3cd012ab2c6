/* jdpy record: starts the command, takes over the signals that end a recording, and writes the profile. */
#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/py/request.h"
#include "formats/collapsed/collapsed.h"
#include "formats/firefox/firefox.h"

enum {
    DEFAULT_RATE = 100,
    TIMER_SLACK_SHARE = 20,
    USUAL_TIMER_SLACK = 50 * 1000,
};

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t is_interrupted;
static volatile sig_atomic_t command_pid;

/* The terminal sends its signals to the command as well. */
static void end_recording(int number, siginfo_t *information, void *context)
{
    (void)context;
    int saved = errno;
    is_interrupted = true;
    if (command_pid && information->si_code != SI_KERNEL)
        kill(command_pid, number);
    errno = saved;
}

/* The handlers stay, so that a second signal, as `timeout` sends, does not lose the profile. A shell starts a
 * background job with SIGINT ignored, and a script may still end the recording with it. */
static void take_signals(void)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction before;
        sigaction(endings[i], NULL, &before);
        if (before.sa_handler != SIG_IGN || endings[i] == SIGINT)
            sigaction(endings[i],
                      &(struct sigaction){.sa_sigaction = end_recording, .sa_flags = SA_SIGINFO | SA_RESTART},
                      NULL);
    }
    /* If it were ignored, no stop would be announced, and the command's status would be lost. */
    signal(SIGCHLD, SIG_DFL);
}

static int start_command(text_list *words, struct error *err)
{
    if (!vector_push(words, NULL))
        return error_memory(err);
    words->count--;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    pid_t pid;
    errno = posix_spawnp(&pid, words->items[0], NULL, &attributes, (char *const *)words->items, environ);
    posix_spawnattr_destroy(&attributes);
    if (errno)
        return error_system(err, "%s: cannot run", words->items[0]);
    command_pid = pid;
    return 0;
}

/* As with perf and py-spy, a command does not outlast its recording. One that has had the signal which ended
 * the recording is left to deal with that. */
static void finish_command(struct run *run)
{
    pid_t pid = command_pid;
    int status = 0;
    command_pid = 0;
    pid_t ended = waitpid(pid, &status, WNOHANG);
    if (ended == 0 && !is_interrupted) {
        kill(pid, SIGTERM);
        console_say(&run->console, TONE_PLAIN, "the recording is over, so the command was sent SIGTERM");
    } else if (ended == pid && WIFEXITED(status) && WEXITSTATUS(status)) {
        console_say(&run->console, TONE_PLAIN, "the command exited with status %d", WEXITSTATUS(status));
    } else if (ended == pid && WIFSIGNALED(status) && !is_interrupted) {
        console_say(&run->console, TONE_PLAIN, "the command was ended by a signal: %s",
                    strsignal(WTERMSIG(status)));
    }
}

static uint32_t command_line(struct run *run, struct profile *profile)
{
    const char *line = "";
    for (uint32_t i = 0; i < run->settings.paths.count; i++)
        line = report_format(&run->report, "%s%s%s", line, i ? " " : "", run->settings.paths.items[i]);
    return profile_string(profile, line);
}

int record_profile(struct run *run, const struct request *request, struct python_session *session,
                   struct error *err)
{
    take_signals();
    if (!request->pid && start_command(&run->settings.paths, err))
        return -1;
    struct record_request recording = {
        .pid = request->pid ? request->pid : command_pid,
        .is_starting = !request->pid,
        .wants_subprocesses = request->wants_subprocesses,
        .choice = request->choice,
        .interval = (uint64_t)llround(1e9 / (request->rate ? request->rate : DEFAULT_RATE)),
        .duration = (uint64_t)ceil(1e9 * request->seconds),
        .is_interrupted = &is_interrupted,
    };
    if (recording.interval / TIMER_SLACK_SHARE < USUAL_TIMER_SLACK)
        prctl(PR_SET_TIMERSLACK, recording.interval / TIMER_SLACK_SHARE + 1);
    if (request->pid && !request->seconds && run->console.is_terminal)
        console_say(&run->console, TONE_PLAIN, "recording process %d until it ends, or Ctrl-C", request->pid);
    int status = python_record(session, &recording, err);
    if (command_pid)
        finish_command(run);
    if (status)
        return -1;
    session->profile->command_line = command_line(run, session->profile);
    if (request->format == FORMAT_COLLAPSED)
        return collapsed_write(session->profile, &(struct collapsed_style){0}, &run->output.sink, err);
    return firefox_write(session->profile, &run->output.sink, err);
}
