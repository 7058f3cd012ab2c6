/* Each job walks one stretch of the file into stacks of its own. Joining those in the file's order numbers
 * every row as a single pass would have. */
#include "libsym/import/walk.h"

#include <sys/param.h>

#include "formats/base/parallel.h"
#include "libsym/import/walker.h"

enum {
    /* More would spend longer on joining than they save. */
    MOST_STRETCHES = 8,
};

struct stretch {
    struct recording *recording;
    struct selection *selection;
    struct perf_stream stream;
    uint32_t first; /* sample records */
    uint32_t end;
    struct raw_stacks raw;
    int status;
    struct error err;
};

/* The stretches take about as long as each other, so the first speaks for all. */
static void show_progress(const struct stretch *stretch, uint32_t ordinal)
{
    pthread_mutex_lock(&stretch->recording->lock);
    report_progress(stretch->recording->report, "unwinding", (double)ordinal / stretch->end);
    pthread_mutex_unlock(&stretch->recording->lock);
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
        if (walker->out_of_memory)
            return error_memory(&stretch->err);
        if (++ordinal % SAMPLES_BETWEEN_BOOKMARKS == 0 && stretch->first == 0)
            show_progress(stretch, ordinal);
    }
    return 0;
}

static void walk_stretch(void *context, size_t index)
{
    struct stretch *stretch = (struct stretch *)context + index;
    struct walker *walker = walker_create(stretch->recording, &stretch->raw);
    stretch->status = walker ? walk_records(stretch, walker) : error_memory(&stretch->err);
    perf_stream_free(&stretch->stream);
    walker_destroy(walker);
}

static int join_stretch(struct raw_stacks *raw, struct stretch *stretch, struct error *err)
{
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

int walk_recording(struct recording *recording, struct selection *selection, struct raw_stacks *raw,
                   struct error *err)
{
    struct stretch stretches[MOST_STRETCHES];
    uint32_t places = recording->bookmarks.count + 1;
    uint32_t count = MIN(MIN(MAX(recording->options->jobs, 1), MOST_STRETCHES), places);
    for (uint32_t i = 0; i < count; i++) {
        stretches[i] = (struct stretch){
            .recording = recording, .selection = selection, .end = recording->sample_records};
        perf_stream_start(&stretches[i].stream, &recording->file);
        if (i == 0)
            continue;
        const struct bookmark *start = &recording->bookmarks.items[(uint64_t)places * i / count - 1];
        perf_stream_seek(&stretches[i].stream, &start->place);
        stretches[i].first = stretches[i - 1].end = start->sample_records;
    }
    parallel_for(count, count, walk_stretch, stretches);

    *raw = stretches[0].raw;
    int status = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (status == 0 && stretches[i].status)
            status = error_set(err, "%s", stretches[i].err.message);
        if (i == 0)
            continue;
        if (status == 0)
            status = join_stretch(raw, &stretches[i], err);
        raw_stacks_free(&stretches[i].raw);
    }
    return status;
}
