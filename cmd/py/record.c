/* jdpy record: samples a process or a command, and writes the profile. */
#include <math.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cmd/py/request.h"

enum {
    DEFAULT_RATE = 100,
    TIMER_SLACK_SHARE = 20,
    USUAL_TIMER_SLACK = 50 * 1000,
};

static uint32_t command_line(struct run *run, struct profile *profile)
{
    const char *line = "";
    for (uint32_t i = 0; i < run->settings.paths.count; i++)
        line = report_format(&run->report, "%s%s%s", line, i ? " " : "", run->settings.paths.items[i]);
    return profile_string(profile, line);
}

int py_sample(const struct request *request, struct python_watch *watch, struct onlooker onlooker,
              struct error *err)
{
    const struct recorder *recorder = &request->recorder;
    struct record_request recording = {
        .pid = recorder->pid ? recorder->pid : recorder->command,
        .is_starting = !recorder->pid,
        .wants_subprocesses = request->wants_subprocesses,
        .choice = request->choice,
        .interval = (uint64_t)llround(1e9 / (recorder->rate ? recorder->rate : DEFAULT_RATE)),
        .duration = (uint64_t)ceil(1e9 * recorder->seconds),
        .is_interrupted = recorder_ending_signal(),
        .onlooker = onlooker,
    };
    if (recording.interval / TIMER_SLACK_SHARE < USUAL_TIMER_SLACK)
        prctl(PR_SET_TIMERSLACK, recording.interval / TIMER_SLACK_SHARE + 1);
    return python_record(watch, &recording, err);
}

int py_record(struct run *run, struct request *request, struct python_watch *watch, struct error *err)
{
    struct recorder *recorder = &request->recorder;
    if (recorder_begin(recorder, run, environ, err))
        return -1;
    int status = py_sample(request, watch, (struct onlooker){0}, err);
    recorder_end(recorder, run);
    if (status)
        return -1;
    watch->profile->command_line = command_line(run, watch->profile);
    return recorder_write(recorder, run, watch->profile, err);
}
