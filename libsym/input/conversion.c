/* The steps of converting a perf recording: survey, select, walk the stacks, name them, advise. */
#include "libsym/input/conversion.h"

#include "libsym/input/firefox/naming.h"
#include "libsym/input/perf/advice.h"
#include "libsym/input/perf/command_line.h"
#include "libsym/input/perf/walk.h"
#include "libsym/input/text/collapsed.h"
#include "libsym/resolve/frames.h"

struct import {
    struct recording recording;
    struct selection selection;
    struct raw_stacks raw;

    struct profile *profile;

    struct error *err;
};

static bool attach_stack(struct import *import, struct sample_source source, uint32_t *stack)
{
    *stack = source.record == NO_INDEX ? NO_INDEX : import->selection.records.items[source.record].stack;
    if (!source.is_blocked)
        return true;
    uint32_t label = raw_stacks_location(&import->raw, LOCATION_BLOCKED, 0, 0, NULL);
    *stack = label == NO_INDEX ? NO_INDEX : raw_stacks_intern(&import->raw, *stack, label);
    return *stack != NO_INDEX;
}

static bool attach_stacks(struct import *import)
{
    struct profile *profile = import->profile;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        if (!attach_stack(import, import->selection.sources.items[i], &profile->samples.items[i].stack))
            return false;
    }
    return raw_stacks_count(&import->raw, profile, &import->recording.modules);
}

static uint32_t optional_string(struct profile *profile, const char *text)
{
    return text ? profile_string(profile, text) : EMPTY_STRING;
}

static uint32_t busiest_process_name(const struct process_table *table)
{
    const struct process *busiest = &table->processes.items[0];
    for (uint32_t i = 1; i < table->processes.count; i++) {
        if (table->processes.items[i].samples > busiest->samples)
            busiest = &table->processes.items[i];
    }
    return busiest->facts.name;
}

static void describe_recording(const struct recording *recording, struct profile *profile)
{
    const struct perf_features *features = &recording->file.features;
    profile->title = busiest_process_name(&recording->processes);
    profile->command_line = profile_string(profile, record_command(features, recording->report));
    if (features->kernel_release)
        profile->operating_system =
            profile_string(profile, report_format(recording->report, "Linux %s", features->kernel_release));
    profile->architecture = optional_string(profile, features->architecture);
    profile->processor = optional_string(profile, features->processor);

    if (recording->jit.clock.knows_wall_clock)
        profile->wall_start_time = profile->start_time + (uint64_t)recording->jit.clock.wall_offset;
}

static int convert(struct import *import)
{
    struct recording *recording = &import->recording;
    if (select_samples(recording, import->profile, &import->selection, import->err))
        return error_in_file(import->err, recording->input->path);
    describe_recording(recording, import->profile);
    vector_free(&recording->samples);
    recording->report->samples = import->profile->samples.count;

    if (walk_recording(recording, &import->selection, &import->raw, import->err))
        return error_in_file(import->err, recording->input->path);
    if (!attach_stacks(import) || !advise(recording, &import->selection, &import->raw, import->profile))
        return error_memory(import->err);
    report_progress(recording->report, "naming", 1);
    index_map_free(&import->raw.stack_index);
    selection_free(&import->selection);
    return symbolicate(&import->raw, &recording->modules, &recording->jit, recording->options,
                       import->profile, import->err);
}

int import_profile(const input_list *inputs, const struct options *options, struct profile *profile,
                   struct report *report, struct error *err)
{
    return import_visiting(inputs, options, profile, report, NULL, NULL, err);
}

/* A capture is named as it is read, so its visitor sees it afterwards. */
static int import_capture(const input_list *inputs, const struct options *options, struct profile *profile,
                          struct report *report, recording_visitor *visit, recording_concluder *conclude,
                          void *context, struct error *err)
{
    struct named_capture named;
    int status = capture_name(&named, inputs, options, profile, report, err);
    if (status == 0 && (!visit || visit(&named.recording, context)))
        status = capture_to_profile(&named, err);
    if (status == 0 && conclude)
        status = conclude(&named.recording, &named.raw, context, err);
    named_capture_free(&named);
    return status;
}

static int import_stacks(const input_list *inputs, const struct options *options, struct profile *profile,
                         struct report *report, struct error *err)
{
    const struct input *stacks = inputs_with_samples(inputs);
    for (uint32_t i = 0; i < inputs->count && !options->jit.are_shared; i++) {
        if (!input_has_samples(&inputs->items[i]))
            report_note(report, "%s is not used: collapsed stacks are named already", inputs->items[i].path);
    }
    if (stacks->wrapping_fault)
        report_warn(report, WARNING_COMPRESSION_DAMAGED, "%s: is cut short or damaged, so stacks are missing",
                    stacks->path);
    return import_collapsed(stacks->path, stacks->file.bytes, options, profile, report, err);
}

static int import_with(const input_list *inputs, const struct options *options, struct profile *profile,
                       struct report *report, recording_visitor *visit, recording_concluder *conclude,
                       void *context, struct error *err)
{
    const struct input *input = inputs_with_samples(inputs);
    if (input && input->kind == INPUT_COLLAPSED && (visit || conclude))
        return error_set(err,
                         "%s: holds collapsed stacks, which have no recording to describe or pack; "
                         "jdtop and the converters read them as they are",
                         input->path);
    if (input && input->kind == INPUT_COLLAPSED)
        return import_stacks(inputs, options, profile, report, err);
    if (input && input->kind == INPUT_CAPTURE)
        return import_capture(inputs, options, profile, report, visit, conclude, context, err);
    struct import import = {.profile = profile, .err = err};
    int status = recording_open(&import.recording, inputs, options, &profile->strings, report, err);
    if (status == 0 && (!visit || visit(&import.recording, context)))
        status = convert(&import);
    if (status == 0 && conclude)
        status = conclude(&import.recording, &import.raw, context, err);
    if (status == 0 && (profile->strings.out_of_memory || report->out_of_memory))
        status = error_memory(err);

    raw_stacks_free(&import.raw);
    selection_free(&import.selection);
    recording_free(&import.recording);
    return status;
}

int import_visiting(const input_list *inputs, const struct options *options, struct profile *profile,
                    struct report *report, recording_visitor *visit, void *context, struct error *err)
{
    return import_with(inputs, options, profile, report, visit, NULL, context, err);
}

int import_concluding(const input_list *inputs, const struct options *options, struct profile *profile,
                      struct report *report, recording_concluder *conclude, void *context, struct error *err)
{
    return import_with(inputs, options, profile, report, NULL, conclude, context, err);
}
