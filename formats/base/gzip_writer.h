/* Writes one gzip stream whose blocks are compressed in parallel. The bytes do not depend on `jobs`. */
#pragma once

#include "formats/base/cursor.h"

enum {
    GZIP_BLOCK_SIZE = 64 << 10,
    GZIP_BATCH_SIZE = 16 * GZIP_BLOCK_SIZE,
};

struct gzip_writer {
    int descriptor;
    unsigned jobs;
    bool has_started;
    uint32_t checksum;
    uint32_t length; /* modulo 2^32, as the format has it */
};

/* These return -1 with errno set. `batch` holds at most GZIP_BATCH_SIZE bytes. Write at least one batch,
 * which may be empty. */
int gzip_write(struct gzip_writer *writer, struct bytes batch);
int gzip_finish(struct gzip_writer *writer);
