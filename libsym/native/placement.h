/* Works out where a recorded mapping lies among the addresses of a symbol file that stands in for its binary.
 */
#pragma once

#include "libsym/native/modules.h"

/* From the lowest address of code to the end of the highest. */
struct code_extent_in_image {
    uint64_t start;
    uint64_t end;
};

/* Sets the binary's `code_shift` by the first of the extents that leaves one answer, or fails. */
int placement_settle(struct binary *binary, const struct module_identity *identity,
                     const struct code_extent_in_image *extents, size_t count, bool is_from_unwind_rules,
                     struct error *err);
