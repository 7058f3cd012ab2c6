/* Writes perf.data in this machine's byte order, with every event that has stack copies in the form of
 * unwound.h. */
#pragma once

#include "formats/base/sink.h"
#include "formats/perf/file.h"

struct perf_writer {
    const struct perf_file *file;
    bool judges_chains; /* as perf_unwound_applies takes it */
    struct sink sink;
    uint64_t attributes_size;
    uint64_t events_offset;
    uint64_t records_offset;
};

/* `file` gives the events now, and the features at the end. The descriptor is of an empty regular file, and
 * stays the caller's. The writer must not move. Free it whether or not this succeeds. */
int perf_writer_start(struct perf_writer *writer, const struct perf_file *file, bool judges_chains,
                      int descriptor, struct error *err);

/* The parts make its body, which fits a record. A failure to write is kept for perf_writer_finish. */
void perf_writer_add(struct perf_writer *writer, uint32_t type, uint16_t flags, const struct bytes *parts,
                     size_t count);

int perf_writer_finish(struct perf_writer *writer, struct error *err);

void perf_writer_free(struct perf_writer *writer);
