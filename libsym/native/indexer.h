/* Writes what a binary's symbol sources know as an index in the GSYM format. */
#pragma once

#include "formats/gsym/writer.h"
#include "libsym/native/binary.h"

struct index_request {
    unsigned jobs;
    uint32_t flags; /* of gsym_flag, beside those that the binary gives */
    uint64_t fingerprint;
    bool takes_only_dwarf; /* for its frames */
    bool skips_frames;
};

/* For all of the binary's code. Failures to write are left in the sink. */
int indexer_write_all(struct binary *binary, const struct index_request *request, struct sink *out,
                      struct error *err);

struct used_address {
    uint64_t address;
    uint64_t asked; /* the address whose answer it gets */
};

/* An exact index of these addresses alone, which are distinct and in order. It stands in for the binary
 * wherever nothing is to be unwound. */
int indexer_write_some(struct binary *binary, const struct used_address *used, size_t count, unsigned jobs,
                       struct sink *out, struct error *err);
