/* The text formats: a perf map with each runtime's names, kallsyms, and collapsed stacks. */
#include "tests/fuzz/support/target.h"

#include "formats/collapsed/collapsed.h"
#include "formats/collapsed/read.h"
#include "formats/perfmap/perfmap.h"
#include "formats/pprof/pprof.h"
#include "libsym/input/conversion.h"
#include "libsym/jit/names.h"
#include "libsym/native/kernel.h"

static void read_as_map(struct bytes input)
{
    static const char *const modules[] = {"",     "libjvm.so", "libcoreclr.so", "beam.smp",
                                          "node", "ruby",      "php",           "libjulia.so"};
    struct jit_file file = {.path = "fuzz.map", .kind = JIT_MAP, .is_named = true, .file.bytes = input};
    struct string_table strings = {0};
    struct error err;
    perfmap_is_map(input);
    FUZZ_REQUIRE(jit_file_read(&file, JIT_LAYOUT_DETECT, &err) == 0);
    for (uint32_t i = 0; i < file.codes.count; i++) {
        const struct jit_code *code = &file.codes.items[i];
        struct profile_function function = {0};
        struct profile_frame frame = {0};
        const char *module = modules[(input.size + i) % COUNT_OF(modules)];
        jit_describe(&strings, jit_runtime_of_module(module), code, &function, &frame);
        perfmap_write_entry(fuzz_sink(), code->address, code->size, code->name);
    }
    string_table_free(&strings);
    jit_file_free(&file);
}

static void read_as_kallsyms(struct bytes input)
{
    const struct origin origin = {.kernel_base = 0xffffffff81000000, .kernel_base_symbol = "_text"};
    struct kernel_symbols kernel = {0};
    struct error err;
    kernel_symbols_load(&kernel, (struct kernel_list){.path = fuzz_file(input)}, &origin, &err);
    for (uint32_t part = 0; part < kernel.parts.count; part++) {
        const symbol_table *table = kernel_symbols_of(&kernel, kernel.parts.items[part].module);
        for (uint32_t i = 0; i < table->count; i++) {
            const struct symbol *found = symbol_table_find(table, table->items[i].address);
            FUZZ_REQUIRE(found == &table->items[i]);
            fuzz_touch(found->name);
        }
    }
    kernel_symbols_free(&kernel);
}

static void read_as_stacks(struct bytes input)
{
    const struct options options = {.is_script_only = input.size % 2};
    struct profile profile = {0};
    struct report report = {0};
    struct error err;
    collapsed_is_stacks(input);
    struct input stacks = {.path = "fuzz.folded", .kind = INPUT_COLLAPSED, .file.bytes = input};
    if (conversion_run(&(input_list){.items = &stacks, .count = 1}, &options, &profile, &report, &err) == 0) {
        FUZZ_REQUIRE(collapsed_write(&profile, &(struct collapsed_style){0}, fuzz_sink(), &err) == 0);
        FUZZ_REQUIRE(pprof_write(&profile, fuzz_sink(), &err) == 0);
    }
    report_free(&report);
    profile_free(&profile);
}

void fuzz_one(struct bytes input)
{
    read_as_stacks(input);
    read_as_map(input);
    read_as_kallsyms(input);
}
