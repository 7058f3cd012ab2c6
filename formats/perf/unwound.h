/* Samples whose stack copies have given way to call chains. They are ordinary samples to any reader.
 *
 * Their event has a `sample_stack_user` other than 0, and has a `sample_max_stack` of UNWOUND_CHAIN_LIMIT,
 * which tells our reader that the chains did not come from frame pointers. A chain that does not reach its
 * root ends in a small number, which says why. All of this is in this machine's byte order. */
#pragma once

#include "formats/perf/sample.h"

enum {
    UNWOUND_ATTRIBUTES_SIZE = 112, /* the first that has `sample_max_stack` */
    UNWOUND_HIGHEST_CUT = 255,
};

/* Whether the event's samples get this form. With `judges_chains`, so do those that came with call chains. */
static inline bool perf_unwound_applies(const struct perf_event *event, bool judges_chains)
{
    return event->sample_fields & SAMPLE_USER_STACK ||
           (judges_chains && event->sample_fields & SAMPLE_CALL_CHAIN && !event->is_unwound);
}

/* Changes a copy of an event's attributes, of at least that size, to describe such samples. */
void perf_unwound_attributes(uint8_t *attributes);

/* Takes the number off the end of a chain that was cut. 0 if it is whole. */
unsigned perf_unwound_take_cut(struct cursor *chain);

/* The most entries that the chain of a sample's record can have, once its stack copy is gone. */
size_t perf_unwound_room(const struct perf_record *record, const struct perf_sample *sample);

enum {
    UNWOUND_PARTS = 4,
};

/* The pieces of a sample's new body. `chain_field` starts with its count. */
void perf_unwound_parts(const struct perf_record *record, const struct perf_sample *sample,
                        struct bytes chain_field, struct bytes parts[UNWOUND_PARTS]);

/* Copies a whole record, header and all, to `copy`, which has as much room. A sample that ends in a stack
 * copy loses the unused part of that, and reads as before. Returns the copy's size. */
size_t perf_copy_without_slack(const struct perf_file *file, struct bytes whole, uint8_t *copy);
