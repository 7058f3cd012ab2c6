/* The room is reserved at once, and takes memory only as it fills. */
#include "formats/perf/kept_samples.h"

#include <sys/mman.h>

#include "formats/base/limits.h"
#include "formats/perf/unwound.h"

void kept_samples_start(struct kept_samples *kept, const struct perf_file *file)
{
    *kept = (struct kept_samples){0};
    if (!file->features.compression || file->swapped)
        return;
    void *memory = mmap(NULL, MOST_KEPT_SAMPLE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, MOST_KEPT_SAMPLE_BYTES, MADV_HUGEPAGE);
    kept->memory = memory;
}

void kept_samples_add(struct kept_samples *kept, const struct perf_file *file,
                      const struct perf_record *record)
{
    struct bytes whole = bytes_of(record->body.start - RECORD_HEADER_SIZE,
                                  RECORD_HEADER_SIZE + (size_t)(record->body.end - record->body.start));
    if (whole.size > MOST_KEPT_SAMPLE_BYTES - kept->size)
        kept_samples_free(kept);
    if (kept->memory)
        kept->size += perf_copy_without_slack(file, whole, kept->memory + kept->size);
}

void kept_samples_replay(const struct kept_samples *kept, size_t from, struct perf_stream *stream)
{
    struct bytes rest = bytes_of(kept->memory + from, kept->size - from);
    stream->place = (struct perf_place){.next_part = stream->file->parts.count,
                                        .framer = {cursor_over(rest, false), .keeps_pages = true}};
}

void kept_samples_free(struct kept_samples *kept)
{
    if (kept->memory)
        munmap(kept->memory, MOST_KEPT_SAMPLE_BYTES);
    *kept = (struct kept_samples){0};
}
