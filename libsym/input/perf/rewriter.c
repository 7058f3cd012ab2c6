/* Makes each call chain so that the walker reads back the frames that it found in the stack copy. */
#include "libsym/input/perf/rewriter.h"

#include <sys/param.h>
#include <unistd.h>

#include "formats/base/limits.h"
#include "formats/perf/unwound.h"

enum {
    /* The count, a recorded chain, the unwound frames, and some markers. */
    LONGEST_CHAIN_FIELD = 1 + LARGEST_RECORD / sizeof(uint64_t) + MOST_FRAMES + 8,
};

int rewriter_start(struct rewriter *rewriter, struct recording *recording, bool judges_chains,
                   struct error *err)
{
    *rewriter = (struct rewriter){.walker.recording = recording, .descriptor = spool_open(err)};
    if (rewriter->descriptor < 0)
        return -1;
    struct unwinder *unwinder = &rewriter->walker.unwinder;
    if (!unwinder_start(unwinder, recording->session, &rewriter->locations, MOST_FRAMES))
        return error_memory(err);
    unwinder->addresses = calloc(MOST_FRAMES, sizeof(uint64_t));
    rewriter->chain_field = calloc(LONGEST_CHAIN_FIELD, sizeof(uint64_t));
    if (!unwinder->addresses || !rewriter->chain_field)
        return error_memory(err);
    return perf_writer_start(&rewriter->writer, &recording->file, judges_chains, rewriter->descriptor, err);
}

void rewriter_copy(struct rewriter *rewriter, const struct perf_record *record)
{
    struct bytes body = bytes_of(record->body.at, cursor_left(&record->body));
    perf_writer_add(&rewriter->writer, record->type, record->flags, &body, 1);
}

static size_t copy_recorded_chain(const struct perf_sample *sample, bool with_user_part, uint64_t *chain)
{
    size_t count = 0;
    for (struct cursor in = cursor_over(bytes_from(sample->chain_field, sizeof(uint64_t)), false);
         cursor_left(&in);) {
        uint64_t entry = cursor_u64(&in);
        if (!with_user_part && (entry == CHAIN_USER || entry == CHAIN_USER_DEFERRED))
            break;
        chain[count++] = entry;
    }
    return count;
}

/* Leaves the entries that became the walker's frames, and so drops the junk that it dropped. */
static size_t trim_judged_chain(uint64_t *chain, size_t count, uint32_t frames)
{
    size_t kept = 0;
    bool is_in_user_part = false;
    bool has_user_frame = false;
    for (size_t i = 0; i < count && frames; i++) {
        bool is_marker = chain[i] >= CHAIN_FIRST_MARKER && !has_user_frame;
        is_in_user_part = is_marker ? chain[i] == CHAIN_USER : is_in_user_part;
        if (is_in_user_part && chain[i] == 0)
            continue;
        chain[kept++] = chain[i];
        frames -= !is_marker;
        has_user_frame |= is_in_user_part && !is_marker;
    }
    return has_user_frame || (kept && chain[kept - 1] < CHAIN_FIRST_MARKER) ? kept : 0;
}

/* A reader takes one off every address but the first, so an interrupted function's gets one added. */
static size_t add_unwound_frames(const struct walker *walker, uint64_t *chain, size_t count)
{
    chain[count++] = CHAIN_USER;
    for (uint32_t i = walker->first_unwound_frame; i < walker->unwinder.frames.count; i++)
        chain[count++] = walker->unwinder.addresses[i] + (i > walker->first_unwound_frame);
    return count;
}

static size_t make_chain(const struct walker *walker, const struct perf_sample *sample, enum cut_reason cut,
                         uint64_t *chain)
{
    bool is_unwound = walker->first_unwound_frame != NO_INDEX;
    size_t count = copy_recorded_chain(sample, !is_unwound, chain);
    if (!is_unwound && !sample->user_fields.size)
        count = trim_judged_chain(chain, count, walker->unwinder.frames.count);
    bool is_in_kernel = sample->mode == CPU_MODE_KERNEL;
    if (count == 0 && (is_unwound ? is_in_kernel : cut != CUT_NONE)) {
        chain[count++] = is_in_kernel ? CHAIN_KERNEL : CHAIN_USER;
        chain[count++] = sample->address;
    }
    return is_unwound ? add_unwound_frames(walker, chain, count) : count;
}

bool rewriter_add_sample(struct rewriter *rewriter, const struct perf_record *record,
                         const struct perf_sample *sample, uint32_t process, uint64_t time)
{
    struct walker *walker = &rewriter->walker;
    const struct perf_event *event = &walker->recording->file.events.items[sample->stamp.event];
    rewriter->samples++;
    bool is_rewritten = perf_unwound_applies(event, rewriter->writer.judges_chains);
    bool is_walked =
        process != NO_INDEX && !event->wraps_samples && (is_rewritten || rewriter->writer.judges_chains);
    walker->first_unwound_frame = NO_INDEX;
    walker->unwinder.frames.count = 0;
    enum cut_reason cut = is_walked ? walker_collect(walker, sample, process, time) : CUT_NONE;
    if (!is_rewritten) {
        rewriter_copy(rewriter, record);
        return !walker->unwinder.out_of_memory;
    }
    uint64_t *chain = rewriter->chain_field + 1;
    size_t count = make_chain(walker, sample, cut, chain);
    size_t room = perf_unwound_room(record, sample);
    if (count + (cut != CUT_NONE) > room) {
        cut = room ? CUT_CHAIN_TOO_DEEP : CUT_NONE;
        count = room - (room > 0);
    }
    /* Junk at the end of a whole chain must not pass for a reason. */
    if (cut != CUT_NONE || (count && count < room && chain[count - 1] - 1 < UNWOUND_HIGHEST_CUT))
        chain[count++] = cut;
    rewriter->cut_samples += cut != CUT_NONE;
    rewriter->chain_field[0] = count;
    struct bytes parts[UNWOUND_PARTS];
    perf_unwound_parts(record, sample, bytes_of(rewriter->chain_field, (count + 1) * sizeof *chain), parts);
    perf_writer_add(&rewriter->writer, record->type, record->flags, parts, UNWOUND_PARTS);
    return !walker->unwinder.out_of_memory;
}

int rewriter_finish(struct rewriter *rewriter, struct mapped_file *result, struct error *err)
{
    if (perf_writer_finish(&rewriter->writer, err))
        return error_in_file(err, "the call chains' file in TMPDIR");
    return file_map_descriptor(rewriter->descriptor, result, err);
}

void rewriter_free(struct rewriter *rewriter)
{
    free(rewriter->walker.unwinder.addresses);
    free(rewriter->chain_field);
    walker_free(&rewriter->walker);
    raw_stacks_free(&rewriter->locations);
    perf_writer_free(&rewriter->writer);
    if (rewriter->descriptor >= 0)
        close(rewriter->descriptor);
}
