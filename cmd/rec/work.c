/* The recording goes to a file without a name, which is then converted as any perf.data is. */
#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/rec/request.h"
#include "libsym/input/conversion.h"
#include "libsym/record/record.h"

#define RECORDING_NAME "the recording"

enum {
    DEFAULT_RATE = 999,
    LONGEST_WAIT_MILLISECONDS = 3000,
};

/* Each thread needs a descriptor on each processor. A command would inherit the limit, and needs few. */
static void raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool has_other(int32_t pid, const char *name, struct report *report)
{
    struct stat theirs;
    struct stat ours;
    return stat(report_format(report, "/proc/%d/%s", pid, name), &theirs) == 0 &&
           stat(report_format(report, "/proc/self/%s", name), &ours) == 0 && !is_same_file(&theirs, &ours);
}

/* A process in a container has other files at its paths. The descriptor keeps them in reach if it ends. */
static bool look_in_root_of(int32_t pid, struct run *run)
{
    struct options *options = &run->settings.options;
    if (options->native.sysroot ||
        (!has_other(pid, "root", &run->report) && !has_other(pid, "ns/mnt", &run->report)))
        return true;
    int root = open(report_format(&run->report, "/proc/%d/root", pid), O_PATH | O_CLOEXEC);
    if (root < 0)
        return true;
    options->native.sysroot = report_format(&run->report, "/proc/self/fd/%d", root);
    return vector_push(&options->jit.folders, report_format(&run->report, "%s/tmp", options->native.sysroot));
}

static bool prepare(struct run *run, struct runtime_setup *setup)
{
    const struct request *request = run->tool->context;
    if (request->recorder.pid) {
        raise_file_limit();
        return look_in_root_of(request->recorder.pid, run);
    }
    return request->skips_runtime_setup ||
           runtimes_prepare(setup, &run->settings.paths, environ, &run->report);
}

/* A runtime writes the last of its names as it exits. */
static void wait_for_exit(int32_t pid)
{
    for (int waited = 0; pid && waited < LONGEST_WAIT_MILLISECONDS && waitpid(pid, NULL, WNOHANG) == 0;
         waited++)
        usleep(1000);
}

static int sample(struct run *run, struct record *record, struct runtime_setup *setup, struct error *err)
{
    struct request *request = run->tool->context;
    struct recorder *recorder = &request->recorder;
    struct record_plan plan = {
        .probes = {request->event, recorder->rate ? recorder->rate : DEFAULT_RATE, request->wants_off_cpu,
                   .is_for_command = !recorder->pid},
        .pid = recorder->pid,
        .delay = (uint64_t)ceil(1e9 * request->delay),
        .duration = (uint64_t)ceil(1e9 * recorder->seconds),
        .arguments = request->arguments,
        .setup = setup->environment.count ? setup : NULL,
    };
    if (record_open(record, &plan, &run->settings.options, &run->report, err) ||
        recorder_begin(recorder, run, plan.setup ? (char *const *)setup->environment.items : environ, err))
        return -1;
    int status =
        record_run(record, recorder->pid ? recorder->pid : recorder->command, recorder_ending_signal(), err);
    recorder_end(recorder, run);
    wait_for_exit(recorder->command);
    return status;
}

static int explain_no_samples(const struct request *request, struct error *err)
{
    if (request->event)
        return error_set(err, "no sample of %s was taken; record for longer, or leave out -e",
                         request->event);
    return error_set(err, "no sample was taken, since the program used next to no CPU%s; record for longer%s",
                     request->delay ? " after the delay" : "",
                     request->wants_off_cpu ? "" : ", or add --off-cpu to see where it waits");
}

static int convert(struct run *run, struct mapped_file file, struct error *err)
{
    const struct request *request = run->tool->context;
    struct options options = run->settings.options;
    options.is_only_copy = true;
    options.is_tidy = !request->keeps_all_frames;
    options.adds_off_cpu = request->wants_off_cpu;
    options.needs_only_totals = recorder_format(&request->recorder, run) != FORMAT_FIREFOX;
    options.filter.wants_one_event = true;
    struct input input = {.path = RECORDING_NAME, .kind = INPUT_RECORDING, .file = file};
    struct profile profile = {0};
    bool failed =
        conversion_run(&(input_list){.items = &input, .count = 1}, &options, &profile, &run->report, err) ||
        recorder_write(&request->recorder, run, &profile, err);
    profile_free(&profile);
    return failed ? -1 : 0;
}

/* As with perf, the file is its owner's alone, since it may show where the kernel lies. */
static int keep(struct run *run, struct mapped_file file, struct error *err)
{
    if (output_file_restrict(&run->output, &(struct audience){.is_limited = true}, err))
        return error_in_file(err, run->settings.output);
    sink_write_mapped(&run->output.sink, file.bytes);
    return 0;
}

static int make_recording(struct run *run, struct runtime_setup *setup, struct mapped_file *file,
                          struct error *err)
{
    struct record *record = calloc(1, sizeof *record);
    if (!record)
        return error_memory(err);
    /* A build may overwrite a binary that has just run. The conversion finds that out, and warns. */
    run->outlives_files = true;
    bool failed = sample(run, record, setup, err) || live_finish(&record->live, file, err) ||
                  (record->live.rewriter.samples == 0 && !record->has_sleepers &&
                   explain_no_samples(run->tool->context, err));
    if (!failed && run->names_nothing)
        live_report(&record->live, &run->report);
    record_close(record);
    free(record);
    run->outlives_files = false;
    return failed ? -1 : 0;
}

int rec_work(struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    struct runtime_setup setup = {0};
    struct mapped_file file = {0};
    run->names_nothing = recorder_format(&request->recorder, run) == FORMAT_PERF;
    int status = prepare(run, &setup) ? make_recording(run, &setup, &file, err) : error_memory(err);
    if (status == 0)
        status = (run->names_nothing ? keep : convert)(run, file, err);
    runtimes_remove_files(&setup, status == 0 && run->names_nothing, &run->report);
    file_unmap(&file);
    runtimes_free(&setup);
    return status;
}
