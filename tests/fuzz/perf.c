/* A whole conversion, through both writers. The input is a recording, plain or compressed, and then any
 * dumps and maps. What is none of these is taken for a `data.N` file of a `--threads` recording. */
#include "tests/fuzz/support/target.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/collapsed/collapsed.h"
#include "formats/firefox/firefox.h"
#include "libsym/input/conversion.h"

static void convert(const input_list *inputs, const struct options *options)
{
    static const struct collapsed_style style = {.with_tid = true, .marks_jit = true, .with_addresses = true};
    struct profile profile = {0};
    struct report report = {0};
    struct error err = {0};
    if (conversion_run(inputs, options, &profile, &report, &err) == 0) {
        firefox_write(&profile, fuzz_sink(), &err);
        collapsed_write(&profile, &style, fuzz_sink(), &err);
    } else {
        FUZZ_REQUIRE(err.message[0]);
    }
    for (enum warning_code code = 0; code < WARNING_COUNT; code++)
        report_warning_message(&report, code);
    profile_free(&profile);
    report_free(&report);
}

/* The sandbox has no directories, so this stands in for the search of one. */
static void add_thread_file(struct input *recording, const char *path)
{
    struct mapped_file part;
    struct error err;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    FUZZ_REQUIRE(descriptor >= 0 && file_map_descriptor(descriptor, &part, &err) == 0);
    FUZZ_REQUIRE(vector_push(&recording->parts, part));
    close(descriptor);
}

static void add_file(input_list *inputs, const char *path)
{
    struct error err;
    if (inputs_add(inputs, path, &err) == 0 || inputs->count == 0)
        return;
    struct input *first = &inputs->items[0];
    if (first->kind == INPUT_RECORDING && !first->bundle)
        add_thread_file(first, path);
}

void fuzz_one(struct bytes input)
{
    /* Records are multiples of 8 bytes, so what trails them is free to choose the options. */
    struct options options = {
        .jobs = 1,
        .weighs_by_period = input.size & 1,
        .filter.wants_one_event = input.size & 2,
    };
    input_list inputs = {0};
    for (const char *path; input.size && (path = fuzz_file(fuzz_next_part(&input)));)
        add_file(&inputs, path);
    unsigned recordings = 0;
    for (uint32_t i = 0; i < inputs.count; i++)
        recordings += inputs.items[i].kind == INPUT_RECORDING;
    if (recordings == 1)
        convert(&inputs, &options);
    inputs_free(&inputs);
}
