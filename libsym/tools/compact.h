/* Rewrites a recording with call chains in place of its stack copies. */
#pragma once

#include "formats/base/output_file.h"
#include "libsym/input/conversion.h"

/* Whether the conversion's input is a recording with stack copies. */
bool compact_is_of_use(const struct conversion *conversion);

/* Whether names are all that the input needs of its binaries, once a recording is rewritten. */
bool compact_can_spare_binaries(const struct conversion *conversion);

/* Call it between conversion_open and conversion_read. The result has no name, and the caller unmaps it.
 * If `locations` is not NULL, it gets those of all samples, and recorded call chains are stored as judged. */
int compact_rewrite(struct conversion *conversion, struct mapped_file *result, struct raw_stacks *locations,
                    struct error *err);

/* Writes the new recording, and reports on the conversion of the old one, whose stacks are the same. */
int compact_write(const input_list *inputs, const struct options *options, struct output_file *out,
                  struct report *report, struct error *err);
