/* One more pass over a surveyed recording, which hands each record to the rewriter. */
#include "libsym/tools/compact.h"

#include "libsym/input/perf/rewriter.h"
#include "libsym/input/perf/stacks.h"

enum {
    RECORDS_BETWEEN_PROGRESS = 1024,
};

bool compact_is_of_use(const struct conversion *conversion)
{
    const struct recording *recording = conversion->input->kind == INPUT_RECORDING ? conversion->state : NULL;
    for (uint32_t i = 0; recording && i < recording->file.events.count; i++) {
        if (recording->file.events.items[i].sample_fields & SAMPLE_USER_STACK)
            return true;
    }
    return false;
}

static bool needs_binaries_to_walk(const struct perf_event *event)
{
    return event->wraps_samples || event->branch_fields & BRANCH_CALL_STACK;
}

bool compact_can_spare_binaries(const struct conversion *conversion)
{
    if (conversion->input->kind != INPUT_RECORDING)
        return true;
    const struct recording *recording = conversion->state;
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        if (needs_binaries_to_walk(&recording->file.events.items[i]))
            return false;
    }
    return !recording->file.swapped && !recording->deferred_chains.count &&
           !conversion->session.has_moved_text;
}

/* A row for each sample record. NULL when memory runs out. */
static struct wanted_record *place_records(const struct recording *recording)
{
    struct wanted_record *records = calloc((size_t)recording->sample_records + 1, sizeof *records);
    for (uint32_t i = 0; records && i <= recording->sample_records; i++)
        records[i].process = NO_INDEX;
    for (uint32_t i = 0; records && i < recording->samples.count; i++) {
        const struct sample_head *sample = &recording->samples.items[i];
        records[sample->record] =
            (struct wanted_record){.time = sample->time, .process = recording_process_of(recording, sample)};
    }
    return records;
}

/* The survey has warned of the samples that cannot be read at all. */
static int rewrite_sample(struct rewriter *rewriter, const struct perf_record *record,
                          const struct wanted_record *place, struct error *err)
{
    struct perf_sample sample;
    bool is_read = perf_read_sample(&rewriter->walker.recording->file, record, &sample);
    if (sample.obstacle)
        return error_limit(err, "has samples whose layout is not known, so their stack copies cannot be "
                                "taken out");
    if (is_read && !rewriter_add_sample(rewriter, record, &sample, place->process, place->time))
        return error_memory(err);
    return 0;
}

static int rewrite_records(struct rewriter *rewriter, struct recording *recording,
                           const struct wanted_record *places, struct error *err)
{
    struct perf_stream stream;
    struct perf_record record;
    int status;
    perf_stream_start(&stream, &recording->file);
    for (uint32_t ordinal = 0; (status = perf_stream_next(&stream, &record, err)) > 0;) {
        if (record.type != RECORD_SAMPLE) {
            rewriter_copy(rewriter, &record);
            continue;
        }
        status = rewrite_sample(rewriter, &record, &places[ordinal], err);
        if (status)
            break;
        ordinal += ordinal < recording->sample_records;
        if (ordinal % RECORDS_BETWEEN_PROGRESS == 0)
            report_progress(recording->report, "rewriting", perf_stream_progress(&stream));
    }
    perf_stream_free(&stream);
    return status;
}

static int rewrite(struct recording *recording, struct mapped_file *result, struct raw_stacks *locations,
                   struct error *err)
{
    if (recording->file.swapped)
        return error_limit(err, "is in the other byte order, whose stack copies are not unwound");
    struct wanted_record *places = place_records(recording);
    if (!places)
        return error_memory(err);
    struct rewriter rewriter;
    bool failed = rewriter_start(&rewriter, recording, locations != NULL, err) ||
                  rewrite_records(&rewriter, recording, places, err) ||
                  rewriter_finish(&rewriter, result, err);
    if (locations) {
        *locations = rewriter.locations;
        rewriter.locations = (struct raw_stacks){0};
    }
    rewriter_free(&rewriter);
    free(places);
    return failed ? -1 : 0;
}

int compact_rewrite(struct conversion *conversion, struct mapped_file *result, struct raw_stacks *locations,
                    struct error *err)
{
    return rewrite(conversion->state, result, locations, err) ? error_in_file(err, conversion->input->path)
                                                              : 0;
}

static int write_result(const struct conversion *conversion, const struct mapped_file *result,
                        struct output_file *out, struct error *err)
{
    struct audience audience = {0};
    audience_narrow(&audience, &conversion->input->file.status);
    if (output_file_restrict(out, &audience, err))
        return error_in_file(err, "the new recording");
    /* Without a wall clock in it, a recording is dated by its file. */
    out->modified = conversion->input->file.status.st_mtim;
    sink_write_mapped(&out->sink, result->bytes);
    return 0;
}

int compact_write(const input_list *inputs, const struct options *options, struct output_file *out,
                  struct report *report, struct error *err)
{
    struct profile profile = {0};
    struct conversion conversion;
    struct mapped_file result = {0};
    int status = conversion_open(&conversion, inputs, options, &profile, report, err);
    if (status == 0 && !compact_is_of_use(&conversion))
        status = error_set(err, "%s: has no stack copies to unwind, so it is as small as it gets",
                           conversion.input->path);
    bool failed = status || compact_rewrite(&conversion, &result, NULL, err) ||
                  conversion_read(&conversion, err) || write_result(&conversion, &result, out, err);
    file_unmap(&result);
    conversion_close(&conversion);
    profile_free(&profile);
    return failed ? -1 : 0;
}
