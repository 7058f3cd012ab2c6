/* The steps that are the same for every reader. */
#include "libsym/input/conversion.h"

#include <inttypes.h>

#include "formats/markers/markers.h"
#include "libsym/input/bundle/symbols.h"
#include "libsym/model/merge.h"
#include "libsym/model/passes.h"

static void report_wrapping_fault(struct report *report, const struct input *input)
{
    if (input->wrapping_fault)
        report_warn(report, WARNING_COMPRESSION_DAMAGED, "%s: the compressed stream is %s", input->path,
                    input->wrapping_fault == WRAPPING_CUT
                        ? "cut short, and was read to there"
                        : "damaged, so what was read from it may be incomplete or wrong");
}

static bool take_marker_file(struct conversion *conversion, const struct input *input)
{
    const struct session *session = &conversion->session;
    if (session->options->needs_only_totals)
        report_note(session->report, "%s is not used: only a Firefox profile shows markers", input->path);
    else if (conversion->input->kind != INPUT_RECORDING)
        report_note(session->report, "%s is not used for %s: markers are added only to a perf recording",
                    input->path, conversion->input->path);
    return vector_push(&conversion->marker_files, input);
}

static int take_inputs(struct conversion *conversion, const input_list *inputs, struct error *err)
{
    struct session *session = &conversion->session;
    if (!bundle_provide_symbols(&session->modules, conversion->input->bundle))
        return error_memory(err);
    session->jit.is_bundled = conversion->input->bundle != NULL;
    session->jit.recording_path =
        conversion->input->directory ? conversion->input->directory : conversion->input->path;
    for (uint32_t i = 0; i < inputs->count; i++) {
        const struct input *input = &inputs->items[i];
        report_wrapping_fault(session->report, input);
        if (input_has_samples(input))
            continue;
        if (markers_owner(bytes_of_string(input->path)).pid) {
            if (!take_marker_file(conversion, input))
                return error_memory(err);
            continue;
        }
        if (conversion->reader->has_code && jit_set_add_named(&session->jit, input_jit_file(input), err))
            return -1;
        if (!conversion->reader->has_code && !session->options->jit.are_shared)
            report_note(session->report, "%s is not used: collapsed stacks are named already", input->path);
    }
    return 0;
}

int conversion_open(struct conversion *conversion, const input_list *inputs, const struct options *options,
                    struct profile *profile, struct report *report, struct error *err)
{
    *conversion = (struct conversion){.input = inputs_with_samples(inputs), .profile = profile};
    session_start(&conversion->session, options, &profile->strings, report);
    if (!conversion->input)
        return error_set(err, "there is no recording among the inputs");
    conversion->reader = readers_row(conversion->input->kind);
    conversion->state = calloc(1, conversion->reader->state_size + 1);
    if (!conversion->state)
        return error_memory(err);
    if (take_inputs(conversion, inputs, err) || conversion->reader->open(conversion, err))
        return -1;
    if (!conversion->reader->has_events)
        report_add_event(report, SOLE_EVENT_NAME, conversion->sample_count);
    return 0;
}

int conversion_check_has_code(const struct conversion *conversion, struct error *err)
{
    if (conversion->reader->has_binaries)
        return 0;
    return error_set(
        err, "%s: %s no recording to describe or pack; jdtop and the converters read them as they are",
        conversion->input->path, conversion->reader->description);
}

/* What the options ask for and the input does not have, or NULL. */
static const char *find_lack(const struct reader *reader, const struct options *options)
{
    const struct sample_filter *filter = &options->filter;
    if (!reader->has_times && (filter->from || filter->has_until))
        return "times for --time";
    if (!reader->has_ids && (filter->pids.count || filter->tids.count))
        return "ids for --only-pid and --only-tid; --only-comm matches a line's first field";
    if (!reader->has_ids && options->merges_threads)
        return "threads to merge";
    bool wants_event = filter->event && strcmp(filter->event, SOLE_EVENT_NAME) != 0;
    if (!reader->has_events && (wants_event || options->adds_off_cpu))
        return "events for --event and --off-cpu; --only-comm chooses tracks";
    return NULL;
}

static int read_samples(struct conversion *conversion, struct error *err)
{
    const struct reader *reader = conversion->reader;
    const struct session *session = &conversion->session;
    struct profile *profile = conversion->profile;
    const char *path = conversion->input->path;
    const char *lack = find_lack(reader, session->options);
    if (lack)
        return error_set(err, "%s: %s no %s", path, reader->description, lack);
    if (reader->read(conversion, err))
        return -1;
    if (conversion->sample_count == 0 && profile->samples.count == 0)
        return error_set(err, "%s: holds no samples", path);
    struct profile_event sole = {.name = profile_string(profile, SOLE_EVENT_NAME)};
    return profile->events.count || vector_push(&profile->events, sole) ? 0 : error_memory(err);
}

int conversion_read(struct conversion *conversion, struct error *err)
{
    const struct session *session = &conversion->session;
    if (read_samples(conversion, err))
        return -1;
    if (conversion->profile->samples.count == 0)
        return error_set(err, "%s: no sample passes the filters, of %" PRIu64, conversion->input->path,
                         conversion->sample_count);
    return passes_run(conversion->profile, session->options, conversion->reader->marks_all_cuts,
                      session->report, err);
}

void conversion_close(struct conversion *conversion)
{
    session_free(&conversion->session);
    if (conversion->state && conversion->reader->close)
        conversion->reader->close(conversion->state);
    free(conversion->state);
    vector_free(&conversion->marker_files);
}

/* Reads one of several inputs, with the dumps and maps that are named or are in its own bundle. */
static int read_part(const input_list *inputs, const struct input *part, const struct options *options,
                     struct profile *profile, struct report *report, struct error *err)
{
    input_list own = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < inputs->count; i++) {
        const struct input *input = &inputs->items[i];
        if (input == part || (!input_has_samples(input) && (!input->bundle || input->bundle == part->bundle)))
            ok = vector_push(&own, *input);
    }
    struct options shared = *options;
    shared.jit.are_shared = true;
    struct conversion conversion;
    bool failed = !ok || conversion_open(&conversion, &own, &shared, profile, report, err) ||
                  read_samples(&conversion, err);
    if (ok)
        conversion_close(&conversion);
    else
        error_memory(err);
    free(own.items);
    return failed ? -1 : 0;
}

static int add_part(const input_list *inputs, const struct input *input, const struct options *options,
                    struct profile *whole, struct report *report, struct error *err)
{
    struct profile part = {0};
    struct error cause;
    int status = read_part(inputs, input, options, &part, report, err);
    if (status == 0 && merge_check_units(whole, &part, options->filter.wants_one_event, &cause))
        status = error_set(err, "%s and %s cannot be merged: %s", inputs_with_samples(inputs)->path,
                           input->path, cause.message);
    if (status == 0 && !merge_profiles(whole, &part))
        status = error_memory(err);
    profile_free(&part);
    return status;
}

static int run_merged(const input_list *inputs, const struct options *options, struct profile *profile,
                      struct report *report, struct error *err)
{
    const struct input *first = inputs_with_samples(inputs);
    bool marks_all_cuts = true;
    for (const struct input *input = first; input < inputs->items + inputs->count; input++) {
        if (!input_has_samples(input))
            continue;
        marks_all_cuts &= readers_row(input->kind)->marks_all_cuts;
        if ((input == first ? read_part : add_part)(inputs, input, options, profile, report, err))
            return -1;
    }
    report_join_events(report);
    if (profile->samples.count == 0)
        return error_set(err, "no sample of any input passes the filters");
    return passes_run(profile, options, marks_all_cuts, report, err);
}

int conversion_run_one(const input_list *inputs, const struct input *input, const struct options *options,
                       struct profile *profile, struct report *report, struct error *err)
{
    if (read_part(inputs, input, options, profile, report, err))
        return -1;
    report_join_events(report);
    if (profile->samples.count == 0)
        return error_set(err, "%s: no sample passes the filters", input->path);
    return passes_run(profile, options, readers_row(input->kind)->marks_all_cuts, report, err);
}

int conversion_run(const input_list *inputs, const struct options *options, struct profile *profile,
                   struct report *report, struct error *err)
{
    if (inputs_count_with_samples(inputs) > 1)
        return run_merged(inputs, options, profile, report, err);
    struct conversion conversion;
    bool failed = conversion_open(&conversion, inputs, options, profile, report, err) ||
                  conversion_read(&conversion, err);
    conversion_close(&conversion);
    return failed ? -1 : 0;
}
