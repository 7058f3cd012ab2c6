/* Tells a deriver of unwind rules about an ELF binary's code. Addresses are the binary's. */
#pragma once

#include "formats/base/index_map.h"
#include "libsym/native/binary.h"
#include "libsym/unwind/derive.h"

struct code_source {
    struct binary *binary;
    struct index_map dead_ends; /* the slots of imported functions that never return */
};

/* The binary outlives the source, which must not move. Close it whether or not this succeeds. False when
 * memory runs out. */
bool code_source_open(struct code_source *source, struct binary *binary, struct derive_source *result);

void code_source_close(struct code_source *source);
