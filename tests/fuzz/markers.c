/* A marker file, and its name. */
#include "tests/fuzz/support/target.h"

#include "formats/markers/markers.h"

void fuzz_one(struct bytes input)
{
    FUZZ_REQUIRE(markers_owner(fuzz_next_part(&input)).pid >= 0);
    struct marker_line marker;
    uint64_t skipped = 0;
    for (struct cursor in = cursor_over(input, false); markers_next(&in, &marker, &skipped);)
        FUZZ_REQUIRE(marker.start <= marker.end && marker.name.size && skipped <= input.size);
}
