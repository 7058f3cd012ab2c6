/* Uses the reader's survey for all but samples, and applies each change at once. */
#include "libsym/record/live.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

static bool add_build_id(struct perf_features *features, const char *path, struct build_id id, bool is_kernel)
{
    return id.size == 0 || vector_push(&features->build_ids, (struct perf_build_id){path, id, is_kernel});
}

static bool describe_machine(struct perf_file *file)
{
    struct perf_features *features = &file->features;
    struct utsname system;
    uname(&system);
    features->host_name = arena_format(&file->arena, "%s", system.nodename);
    features->kernel_release = arena_format(&file->arena, "%s", system.release);
    features->architecture = arena_format(&file->arena, "%s", system.machine);
    features->perf_version = OWN_RECORDER " " JD2FF_VERSION;
    features->processors = (uint32_t)get_nprocs_conf();
    features->online_processors = (uint32_t)get_nprocs();
    features->reference_time = clock_now(CLOCK_MONOTONIC);
    features->reference_wall_time = clock_now(CLOCK_REALTIME);
    return !file->arena.out_of_memory &&
           add_build_id(features, KERNEL_PATH, origin_running_kernel_id(), true);
}

int live_start(struct live *live, struct perf_file *file, const struct options *options, struct error *err)
{
    live->options = *options;
    live->options.native.skips_dwarf = true;
    live->options.native.uses_debuginfod = false; /* a download would outlast the queue */
    session_start(&live->session, &live->options, &live->strings, &live->report);
    live->recording =
        (struct recording){&live->input, &live->options, &live->report, &live->session, .file = *file};
    *file = (struct perf_file){0};
    live->survey = (struct survey){.recording = &live->recording, .latest_pid = -1};
    const struct perf_features *features = &live->recording.file.features;
    if (rewriter_start(&live->rewriter, &live->recording, false, err))
        return -1;
    if (!describe_machine(&live->recording.file) || !recording_describe_modules(&live->recording))
        return error_memory(err);
    live->session.architecture = architecture_named(features->architecture);
    struct origin *origin = &live->session.modules.origin;
    origin->start_time = origin->end_time = features->reference_time;
    origin->wall_offset = time_difference(features->reference_wall_time, features->reference_time);
    return 0;
}

static bool take_change(struct live *live, struct perf_record *record)
{
    struct recording *recording = &live->recording;
    rewriter_copy(&live->rewriter, record);
    bool ok = survey_record(&live->survey, record);
    for (uint32_t i = 0; ok && i < recording->changes.count; i++) {
        const struct change *change = &recording->changes.items[i];
        ok = session_apply(&live->session, change);
        if (change->kind == CHANGE_EXEC && live->setup)
            runtimes_see_process(live->setup, change->pid);
    }
    recording->changes.count = recording->switches.count = 0;
    return ok;
}

/* In an exec, the user registers are the old program's. It cannot be known yet when that will end. */
static bool is_loading(const struct process *process)
{
    return process->replaced != NO_INDEX && !process->loaded_time && !process->first_user_time;
}

static bool take_sample(struct live *live, const struct perf_record *record)
{
    struct session *session = &live->session;
    struct perf_sample sample;
    if (!perf_read_sample(&live->recording.file, record, &sample) || sample.obstacle)
        return survey_skip_damaged(&live->survey);
    const struct perf_stamp *stamp = &sample.stamp;
    session->modules.origin.end_time = stamp->time;
    uint32_t thread =
        session_place_sample(session, stamp->time, stamp->pid, stamp->tid, sample.mode == CPU_MODE_USER);
    if (thread == NO_INDEX)
        return false;
    uint32_t process = session->processes.threads.items[thread].process;
    if (is_loading(&session->processes.processes.items[process]))
        process = NO_INDEX;
    return rewriter_add_sample(&live->rewriter, record, &sample, process, stamp->time);
}

void live_take(void *context, struct bytes records)
{
    struct live *live = context;
    struct cursor in = cursor_over(records, false);
    struct perf_record record;
    while (!live->out_of_memory && cursor_left(&in) && perf_frame_record(&in, &record) == FRAMING_WHOLE)
        live->out_of_memory =
            !(record.type == RECORD_SAMPLE ? take_sample(live, &record) : take_change(live, &record));
    /* This lets perf read the file without sorting all of it. */
    perf_writer_add(&live->rewriter.writer, RECORD_FINISHED_ROUND, 0, NULL, 0);
}

/* The kernel gives a build id only with a mapping that it saw made, and whose first page was in memory. */
static bool add_build_ids(struct live *live)
{
    const struct module_table *table = &live->session.modules;
    bool ok = true;
    for (uint32_t i = 0; ok && i < table->modules.count; i++) {
        const struct module *module = &table->modules.items[i];
        if (module->binary && !module->identity.build_id.size)
            ok = add_build_id(&live->recording.file.features, module->path, module->binary->build_id, false);
    }
    return ok;
}

int live_finish(struct live *live, struct mapped_file *result, struct error *err)
{
    if (live->out_of_memory || live->strings.out_of_memory || !add_build_ids(live) ||
        (live->setup && !runtimes_list_files(live->setup, &live->session)))
        return error_memory(err);
    return report_check(&live->report, err) ? -1 : rewriter_finish(&live->rewriter, result, err);
}

void live_report(struct live *live, struct report *report)
{
    report->samples = live->rewriter.samples;
    report->truncated_stacks = live->rewriter.cut_samples;
    report->throttles = live->report.throttles;
    live->recording.sample_records = (uint32_t)live->rewriter.samples;
    live->recording.report = report;
    survey_report_incidents(&live->survey);
}

void live_free(struct live *live)
{
    if (!live->recording.session)
        return;
    rewriter_free(&live->rewriter);
    session_free(&live->session);
    recording_close(&live->recording);
    index_map_free(&live->survey.open_throttles);
    string_table_free(&live->strings);
    report_free(&live->report);
}
