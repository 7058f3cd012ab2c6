/* A jitdump: its reader, timeline, names, lines, clock solver and repair. The evidence on its clock is read
 * from the input's last bytes. */
#include "tests/fuzz/support/target.h"

#include <sys/param.h>

#include "libsym/jit/lines.h"
#include "libsym/jit/names.h"
#include "libsym/tools/repair.h"

enum {
    EVIDENCE_SIZE = 96,
    MOST_SIGHTINGS = 32,
};

static void describe_codes(const struct jit_file *file)
{
    struct string_table strings = {0};
    struct jit_line_cache lines = {0};
    for (uint32_t i = 0; i < file->codes.count; i++) {
        const struct jit_code *code = &file->codes.items[i];
        struct profile_function function = {0};
        struct profile_frame frame = {0};
        jit_describe(&strings, NULL, code, &function, &frame);
        jit_add_line(&lines, &strings, code, code->size / 2, &function, &frame);
        fuzz_touch(code->unwind_frame);
    }
    jit_line_cache_free(&lines);
    string_table_free(&strings);
}

static void solve_clock(struct jit_file *file, struct cursor in)
{
    uint8_t choices = cursor_u8(&in);
    struct clock_evidence evidence = {
        .is_monotonic = choices & 1,
        .ticks.recorded_length = choices & 2 ? 0.4 : 0,
        .ticks.nominal_length = choices & 4 ? 0.3 : 0,
    };
    uint64_t *const times[] = {&evidence.mapped_time, &evidence.header_time, &evidence.modified_time,
                               &evidence.process_start, &evidence.process_end};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        *times[i] = choices >> (3 + i) & 1 ? cursor_u64(&in) : 0;
    uint64_t shift = cursor_u64(&in);
    for (uint32_t i = 0; i < MIN(file->timeline.spans.count, MOST_SIGHTINGS); i++) {
        const struct span *span = &file->timeline.spans.items[i];
        uint64_t delay = (uint64_t)cursor_u8(&in) << 16;
        FUZZ_REQUIRE(
            vector_push(&evidence.sightings, (struct sighting){span->time + shift + delay, span->start}));
    }
    evidence.process_samples = evidence.sightings.count;
    if (jit_clock_solve(file, &evidence, &file->clock))
        jit_clock_apply(&file->clock, &file->timeline);
    vector_free(&evidence.sightings);
}

static void repair(struct bytes contents)
{
    struct input input = {.path = "fuzz.dump", .kind = INPUT_JITDUMP, .file.bytes = contents};
    const input_list inputs = {.items = &input, .count = 1};
    const struct options options = {0};
    struct report report = {0};
    struct error err;
    repair_dump(&(struct repair){&inputs, &options, &report, contents.size & 1}, fuzz_sink(), &err);
    report_free(&report);
}

void fuzz_one(struct bytes input)
{
    struct jit_file file = {.path = "fuzz.dump", .kind = JIT_DUMP, .is_named = true, .file.bytes = input};
    struct error err;
    if (jit_file_read(&file, JIT_LAYOUT_DETECT, &err) == 0) {
        describe_codes(&file);
        solve_clock(&file,
                    cursor_over(bytes_from(input, input.size - MIN(input.size, EVIDENCE_SIZE)), false));
        repair(input);
    }
    jit_file_free(&file);
}
