/* What has been learnt about one compilation unit. One thread uses it at a time, with that thread's reader.
 */
#pragma once

#include "libsym/native/source_reader.h"

/* A function, or one inlined call. */
struct source_scope {
    struct source_scope *caller; /* NULL in a function */
    uint64_t offset;             /* of its entry */
    /* The function, with the place in the caller that calls it. NULL until an address is found in it. */
    const struct source_frame *call;
};

struct source_place {
    const struct source_scope *scope; /* the innermost, or NULL */
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

struct source_unit;

/* NULL when memory runs out. */
struct source_unit *source_unit_open(struct source_reader *reader, const struct unit_header *header);

/* Reads only what the address needs. Running out of memory is noted in the reader. */
struct source_place source_unit_find(struct source_unit *unit, struct source_reader *reader,
                                     uint64_t address);

/* NULL if there was none so far. */
const char *source_unit_problem(const struct source_unit *unit);

void source_unit_close(struct source_unit *unit);
