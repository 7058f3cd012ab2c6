/* Runs each fuzz target on its seeds, and on the inputs in testdata/fuzz that once broke it. */
#include "tests/cli/cli.h"

TEST(saved_inputs_break_no_target)
{
    const char *counts = output_of(
        "set -e; here=$PWD; cd '%s'; for source in tests/fuzz/*.c; do target=$(basename $source .c); "
        "tests/fuzz/support/seeds $target \"$here/$target\" '%s'; "
        "[ ! -d testdata/fuzz/$target ] || cp testdata/fuzz/$target/* \"$here/$target\"; "
        "'%s'$target \"$here/$target\"/*; done",
        source_path("."), build_path("tests/specimen.pie"), build_path("tests/replay-"));
    ck_assert_int_eq(count_occurrences(counts, "\n"),
                     count_occurrences(output_of("ls '%s'/*.c", source_path("tests/fuzz")), "\n"));
}
