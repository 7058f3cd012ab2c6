/* The text of `perf script`, and then perhaps a perf map, through a whole conversion. */
#include "tests/fuzz/support/target.h"

#include "formats/firefox/firefox.h"
#include "formats/perfscript/perfscript.h"
#include "libsym/input/conversion.h"

void fuzz_one(struct bytes input)
{
    struct input files[] = {
        {.path = "fuzz.txt", .kind = INPUT_SCRIPT, .file.bytes = fuzz_next_part(&input)},
        {.path = "perf-1.map", .kind = INPUT_PERF_MAP},
    };
    files[1].file.bytes = input;
    perfscript_is_text(files[0].file.bytes);
    input_list inputs = {.items = files, .count = input.size ? 2 : 1};
    struct profile profile = {0};
    struct report report = {0};
    struct error err;
    if (conversion_run(&inputs, &(struct options){.jobs = 1}, &profile, &report, &err) == 0)
        FUZZ_REQUIRE(firefox_write(&profile, fuzz_sink(), &err) == 0);
    profile_free(&profile);
    report_free(&report);
}
