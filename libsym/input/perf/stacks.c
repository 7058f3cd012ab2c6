/* Gives a surveyed recording's samples their stacks: selects them, walks them, and advises on the result. */
#include "libsym/input/perf/stacks.h"
#include "libsym/resolve/frames.h"

static bool attach_stacks(struct raw_stacks *raw, const struct selection *selection, struct profile *profile)
{
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct sample_source source = selection->sources.items[i];
        uint32_t *stack = &profile->samples.items[i].stack;
        *stack = source.record == NO_INDEX ? NO_INDEX : selection->records.items[source.record].stack;
        if (!source.is_blocked)
            continue;
        uint32_t label = raw_stacks_location(raw, LOCATION_BLOCKED, 0, 0, NULL);
        *stack = label == NO_INDEX ? NO_INDEX : raw_stacks_intern(raw, *stack, label);
        if (*stack == NO_INDEX)
            return false;
    }
    return raw_stacks_count(raw, profile);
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
    profile->title = busiest_process_name(&recording->session->processes);
    profile->command_line = profile_string(profile, perf_record_command(features, recording->report));
    if (features->kernel_release)
        profile->operating_system =
            profile_string(profile, report_format(recording->report, "Linux %s", features->kernel_release));
    profile->architecture = profile_optional_string(profile, features->architecture);
    profile->processor = profile_optional_string(profile, features->processor);
    if (recording->session->jit.clock.knows_wall_clock)
        profile->wall_start_time = profile->start_time + (uint64_t)recording->session->jit.clock.wall_offset;
}

static int add_stacks(struct selection *selection, struct error *err)
{
    struct recording *recording = selection->recording;
    describe_recording(recording, selection->profile);
    vector_free(&recording->samples);
    if (perf_walk_recording(selection, err))
        return -1;
    bool ok = perf_find_embedded_pythons(selection) &&
              attach_stacks(&recording->session->raw, selection, selection->profile) &&
              perf_advise(selection) && perf_advise_on_cuts(recording, selection->profile);
    return ok ? 0 : error_memory(err);
}

int recording_read(struct conversion *conversion, struct error *err)
{
    struct profile *profile = conversion->profile;
    struct selection selection = {.recording = conversion->state, .profile = profile};
    bool failed =
        perf_select_samples(&selection, err) || (profile->samples.count && add_stacks(&selection, err));
    vector_free(&selection.sources);
    vector_free(&selection.records);
    if (failed)
        return error_in_file(err, conversion->input->path);
    bool wants_markers = !conversion->session.options->needs_only_totals;
    return (!wants_markers || perf_add_marker_files(conversion)) &&
                   resolve_stacks(&conversion->session, profile)
               ? 0
               : error_memory(err);
}
