/* jdpy record: takes over the signals that end a recording, and writes the profile. */
#include <math.h>
#include <sys/prctl.h>

#include "cmd/py/request.h"
#include "formats/collapsed/collapsed.h"
#include "formats/firefox/firefox.h"

enum {
    DEFAULT_RATE = 100,
    TIMER_SLACK_SHARE = 20,
    USUAL_TIMER_SLACK = 50 * 1000,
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

static uint32_t command_line(struct run *run, struct profile *profile)
{
    const char *line = "";
    for (uint32_t i = 0; i < run->settings.paths.count; i++)
        line = report_format(&run->report, "%s%s%s", line, i ? " " : "", run->settings.paths.items[i]);
    return profile_string(profile, line);
}

int py_record(struct run *run, const struct request *request, struct python_watch *watch, struct error *err)
{
    struct command command = {0};
    /* If it were ignored, no stop would be announced, and the command's status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    if (!request->pid && command_start(&command, run, err))
        return -1;
    take_signals();
    struct record_request recording = {
        .pid = request->pid ? request->pid : command.pid,
        .is_starting = !request->pid,
        .wants_subprocesses = request->wants_subprocesses,
        .choice = request->choice,
        .interval = (uint64_t)llround(1e9 / (request->rate ? request->rate : DEFAULT_RATE)),
        .duration = (uint64_t)ceil(1e9 * request->seconds),
        .is_interrupted = &ending_signal,
    };
    if (recording.interval / TIMER_SLACK_SHARE < USUAL_TIMER_SLACK)
        prctl(PR_SET_TIMERSLACK, recording.interval / TIMER_SLACK_SHARE + 1);
    if (request->pid && !request->seconds && run->console.is_terminal)
        console_say(&run->console, TONE_PLAIN, "recording process %d until it ends, or Ctrl-C", request->pid);
    int status = python_record(watch, &recording, err);
    if (command.pid)
        command_finish(&command, run, ending_signal);
    if (status)
        return -1;
    watch->profile->command_line = command_line(run, watch->profile);
    if (request->format == FORMAT_COLLAPSED)
        return collapsed_write(watch->profile, &(struct collapsed_style){0}, &run->output.sink, err);
    return firefox_write(watch->profile, &run->output.sink, err);
}
