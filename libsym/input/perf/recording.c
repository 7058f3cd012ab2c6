/* Opens a recording, and joins it to this machine's files. */
#include "libsym/input/perf/recording.h"

#include "libsym/input/perf/moved_text.h"

#include <time.h>

#define FILE_DATE_DOUBT UINT64_C(1000000000)

static void describe_clock(const struct perf_file *file, struct recording_clock *clock)
{
    const struct perf_event *event = &file->events.items[0];
    clock->is_monotonic = event->has_clock_id && event->clock_id == CLOCK_MONOTONIC;
    clock->has_times = event->sample_fields & SAMPLE_TIME;
    clock->knows_wall_clock = clock->has_times && file->features.reference_wall_time != 0;
    clock->wall_offset = time_difference(file->features.reference_wall_time, file->features.reference_time);
    clock->processor = file->features.processor;
}

/* Without a wall clock, the file is taken to have been written at its last sample. */
static void date_recording(const struct recording *recording, struct origin *origin)
{
    const struct recording_clock *clock = &recording->session->jit.clock;
    if (recording->samples.count == 0)
        return;
    origin->start_time = recording->samples.items[0].time;
    origin->end_time = vector_last(&recording->samples)->time;
    uint64_t written = nanoseconds_of(recording->input->file.status.st_mtim);
    origin->wall_offset =
        clock->knows_wall_clock ? clock->wall_offset : time_difference(written, origin->end_time);
    origin->wall_offset_doubt = clock->knows_wall_clock ? 0 : FILE_DATE_DOUBT;
}

static void describe_host(struct recording *recording)
{
    const struct perf_features *features = &recording->file.features;
    struct origin *origin = &recording->session->modules.origin;
    origin->host_name = features->host_name;
    origin->kernel_release = features->kernel_release;
    origin->kernel_build_id =
        recording->session->modules.modules.items[recording->session->kernel_module].identity.build_id;
    for (uint32_t i = 0; origin->kernel_build_id.size == 0 && i < features->build_ids.count; i++) {
        if (strcmp(features->build_ids.items[i].path, KERNEL_PATH) == 0)
            origin->kernel_build_id = features->build_ids.items[i].id;
    }
}

void recording_note_kernel_sample(struct recording *recording)
{
    recording->has_kernel_samples = true;
    if (recording->session->kernel_module == NO_INDEX || recording->options->jobs < 2)
        return;
    describe_host(recording);
    modules_start_kernel(&recording->session->modules);
}

bool recording_describe_modules(struct recording *recording)
{
    const struct perf_features *features = &recording->file.features;
    struct module_table *modules = &recording->session->modules;
    if (recording->session->kernel_module == NO_INDEX)
        recording->session->kernel_module = modules_intern(
            modules, &(struct module_identity){.kind = MODULE_KERNEL, .path = bytes_of_string(KERNEL_PATH)});
    if (recording->session->kernel_module == NO_INDEX)
        return false;
    for (uint32_t i = 0; i < features->build_ids.count; i++)
        modules_set_build_id(modules, features->build_ids.items[i].path, &features->build_ids.items[i].id);
    describe_host(recording);
    date_recording(recording, &modules->origin);
    return true;
}

/* A process with no anonymous code on record may still run some, if the event that mapped it was lost. */
static void note_unmapped_samples(struct recording *recording)
{
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        const struct sample_head *sample = &recording->samples.items[i];
        uint32_t index = recording_process_of(recording, sample);
        struct process *process = &recording->session->processes.processes.items[index];
        if (!sample->user_address || process->has_anonymous_code || process->has_unmapped_samples)
            continue;
        struct moment moment = moment_at(sample->time);
        process->has_unmapped_samples =
            !processes_find_mapping(&recording->session->processes, index, sample->user_address, &moment);
    }
}

static int join_jit_files(struct recording *recording, struct error *err)
{
    const struct origin *origin = &recording->session->modules.origin;
    recording->session->jit.clock.is_this_host = !recording->input->bundle && origin_is_this_host(origin);
    recording->session->jit.clock.wall_start = origin->start_time + (uint64_t)origin->wall_offset;
    note_unmapped_samples(recording);
    if (jit_set_match(&recording->session->jit, err))
        return -1;
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        const struct sample_head *sample = &recording->samples.items[i];
        if (!jit_set_observe(&recording->session->jit, recording_process_of(recording, sample), sample->time,
                             sample->user_address))
            return error_memory(err);
    }
    return jit_set_align(&recording->session->jit, err);
}

/* In place of the machine's name, perf may give its family, and "x86" has both word sizes. */
static void settle_architecture(struct perf_file *file)
{
    const char *stated = file->features.architecture;
    if (stated && *stated && strcmp(stated, "x86") != 0)
        return;
    const char *inferred = perf_infer_architecture(file);
    if (inferred || !stated || !*stated)
        file->features.architecture = inferred;
}

static int open_file(struct recording *recording, struct error *err)
{
    const struct input *input = recording->input;
    struct perf_file *file = &recording->file;
    if (perf_file_open(file, input->file.bytes, err))
        return -1;
    for (uint32_t i = 0; i < input->parts.count; i++) {
        if (!vector_push(&file->parts, input->parts.items[i].bytes))
            return error_memory(err);
        report_add_found_file(recording->report, &input->parts.items[i].status);
    }
    settle_architecture(file);
    recording->session->architecture = architecture_named(file->features.architecture);
    return 0;
}

int recording_open(struct conversion *conversion, struct error *err)
{
    struct recording *recording = conversion->state;
    struct session *session = &conversion->session;
    struct report *report = session->report;
    *recording = (struct recording){conversion->input, session->options, report, .session = session};
    if (open_file(recording, err) || recording_survey(recording, err))
        return error_in_file(err, recording->input->path);
    describe_clock(&recording->file, &recording->session->jit.clock);
    if (!recording_replay(recording) || !recording_describe_modules(recording) || !moved_text_find(recording))
        return error_memory(err);
    for (uint32_t i = 0; i < recording->file.events.count; i++)
        report_add_event(report, recording->file.events.items[i].name, recording->event_samples[i]);
    conversion->sample_count = recording->samples.count;
    return join_jit_files(recording, err);
}

void recording_close(void *state)
{
    struct recording *recording = state;
    perf_file_free(&recording->file);
    vector_free(&recording->changes);
    vector_free(&recording->samples);
    vector_free(&recording->switches);
    vector_free(&recording->bookmarks);
    kept_samples_free(&recording->kept);
    vector_free(&recording->incidents);
    vector_free(&recording->marker_files);
    vector_free(&recording->deferred_chains);
    index_map_free(&recording->deferred_by_cookie);
}
