/* Each job walks one stretch of the file into stacks of its own. Joining those in the file's order numbers
 * every row as a single pass would have. */
#include "libsym/input/perf/stacks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/parallel.h"
#include "formats/base/text.h"
#include "libsym/input/perf/walker.h"

enum {
    /* More would spend longer on joining than they save. */
    MOST_STRETCHES = 8,
    /* A thread that is in the kernel when it exits, or when the recording ends, never gives its chain. */
    MISSING_PERCENT_WORTH_A_WARNING = 5,
};

struct stretch {
    struct recording *recording;
    struct selection *selection;
    struct perf_stream stream;
    uint32_t first; /* sample records */
    uint32_t end;
    struct raw_stacks raw;
    struct chain_losses losses;
    int status;
    struct error err;
};

/* The stretches take about as long as each other, so the first speaks for all. */
static void show_progress(const struct stretch *stretch, uint32_t ordinal)
{
    pthread_mutex_lock(&stretch->recording->session->lock);
    report_progress(stretch->recording->report, "unwinding", (double)ordinal / stretch->end);
    pthread_mutex_unlock(&stretch->recording->session->lock);
}

static int walk_records(struct stretch *stretch, struct walker *walker)
{
    struct perf_record record;
    struct perf_sample sample;
    for (uint32_t ordinal = stretch->first; ordinal < stretch->end;) {
        int status = perf_stream_next(&stretch->stream, &record, &stretch->err);
        if (status <= 0)
            return status ? -1 : error_set(&stretch->err, "changed while it was read");
        if (record.type != RECORD_SAMPLE)
            continue;
        struct wanted_record *wanted = &stretch->selection->records.items[ordinal];
        if (wanted->process != NO_INDEX && perf_read_sample(&stretch->recording->file, &record, &sample))
            wanted->stack = walker_walk(walker, &sample, wanted->process, wanted->time);
        if (walker->unwinder.out_of_memory)
            return error_memory(&stretch->err);
        if (++ordinal % SAMPLES_BETWEEN_BOOKMARKS == 0 && stretch->first == 0)
            show_progress(stretch, ordinal);
    }
    return 0;
}

static void walk_stretch(void *context, size_t index)
{
    struct stretch *stretch = (struct stretch *)context + index;
    struct walker walker = {.recording = stretch->recording};
    bool is_started =
        unwinder_start(&walker.unwinder, stretch->recording->session, &stretch->raw, MOST_FRAMES);
    stretch->status = is_started ? walk_records(stretch, &walker) : error_memory(&stretch->err);
    stretch->losses = walker.losses;
    perf_stream_free(&stretch->stream);
    walker_free(&walker);
}

static int join_stretch(struct raw_stacks *raw, struct stretch *stretch, struct error *err)
{
    *err = stretch->err;
    if (stretch->status)
        return -1;
    uint32_t *rows = raw_stacks_absorb(raw, &stretch->raw);
    if (!rows)
        return error_memory(err);
    for (uint32_t i = stretch->first; i < stretch->end; i++) {
        uint32_t *stack = &stretch->selection->records.items[i].stack;
        *stack = *stack == NO_INDEX ? NO_INDEX : rows[*stack];
    }
    free(rows);
    return 0;
}

static void report_chain_losses(const struct recording *recording, const struct stretch *stretches,
                                uint32_t count)
{
    struct report *report = recording->report;
    struct chain_losses all = {0};
    for (uint32_t i = 0; i < count; i++) {
        all.missing_deferred += stretches[i].losses.missing_deferred;
        all.after_unknown_marker += stretches[i].losses.after_unknown_marker;
        all.unknown_marker = MAX(all.unknown_marker, stretches[i].losses.unknown_marker);
    }
    if (all.after_unknown_marker)
        report_warn(report, WARNING_RECORDING_TOO_NEW,
                    "%s: the meaning of the context marker %" PRId64 " is not known, so %" PRIu64
                    " call %s read only up to there",
                    recording->input->path, (int64_t)all.unknown_marker, all.after_unknown_marker,
                    text_plural(all.after_unknown_marker, "chain was", "chains were"));
    if (all.missing_deferred == 0)
        return;
    const char *text =
        report_format(report, "%" PRIu64 " %s cut short for lack of the deferred user part of the call chain",
                      all.missing_deferred, text_plural(all.missing_deferred, "stack is", "stacks are"));
    if (text_percent(all.missing_deferred, recording->sample_records) >= MISSING_PERCENT_WORTH_A_WARNING)
        report_warn(report, WARNING_DEFERRED_CHAINS_MISSING, "%s", text);
    else
        report_note(report, "%s", text);
}

/* `start` is NULL for the first sample. */
static void start_stream(struct perf_stream *stream, struct recording *recording,
                         const struct bookmark *start)
{
    perf_stream_start(stream, &recording->file);
    if (recording->kept.memory)
        kept_samples_replay(&recording->kept, start ? start->kept_size : 0, stream);
    else if (start)
        stream->place = start->place;
}

int perf_walk_recording(struct selection *selection, struct error *err)
{
    struct recording *recording = selection->recording;
    struct stretch stretches[MOST_STRETCHES];
    uint32_t places = recording->bookmarks.count + 1;
    uint32_t count = MIN(MIN(MAX(recording->options->jobs, 1), MOST_STRETCHES), places);
    for (uint32_t i = 0; i < count; i++) {
        stretches[i] = (struct stretch){
            .recording = recording, .selection = selection, .end = recording->sample_records};
        const struct bookmark *start =
            i ? &recording->bookmarks.items[(uint64_t)places * i / count - 1] : NULL;
        start_stream(&stretches[i].stream, recording, start);
        if (start)
            stretches[i].first = stretches[i - 1].end = start->sample_records;
    }
    parallel_for(count, count, walk_stretch, stretches);
    kept_samples_free(&recording->kept);
    recording->bookmarks.count = 0;

    recording->session->raw = stretches[0].raw;
    int status = stretches[0].status;
    *err = stretches[0].err;
    for (uint32_t i = 1; i < count; i++) {
        if (status == 0)
            status = join_stretch(&recording->session->raw, &stretches[i], err);
        raw_stacks_free(&stretches[i].raw);
    }
    if (status == 0)
        report_chain_losses(recording, stretches, count);
    return status;
}
