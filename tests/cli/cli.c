/* The steps that many black-box tests share. */
#include "tests/cli/cli.h"

const char *fold(const struct recording *recording, const char *options)
{
    recording_write(recording, "perf.data");
    return output_of("jd2fold --report report.json %s perf.data", options);
}

const cJSON *convert(const struct recording *recording, const char *options)
{
    recording_write(recording, "perf.data");
    succeed("jd2ff --report report.json %s perf.data", options);
    return firefox_read("profile.json.gz");
}

const cJSON *last_report(void)
{
    return json_read("report.json");
}

struct specimen start_jit_app(struct recording *recording)
{
    struct specimen app = start_app(recording);
    add_anonymous_mapping(recording, JIT_BASE, JIT_SIZE);
    return app;
}

void add_kernel(struct recording *recording)
{
    const uint8_t build_id[BUILD_ID_SIZE] = "a made-up kernel id";
    add_kernel_mapping(recording, KERNEL_BASE, 0x3000);
    add_build_id(recording, "[kernel.kallsyms]", build_id);
    write_text("kallsyms", "ffffffff81000000 T _stext\n"
                           "ffffffff81000000 T _text\n"
                           "ffffffff81001000 T enter_system_call\n"
                           "ffffffff81002000 t pick_next_task\n"
                           "ffffffff81003000 T _etext\n");
}

const char *map_line(unsigned slot, const char *name)
{
    return text("%" PRIx64 " %x %s\n", SLOT(slot), SLOT_SIZE, name);
}

void write_plain_recording(void)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    recording_write(recording, "perf.data");
}

void require_x86_64(void)
{
#ifndef __x86_64__
    test_skip("the synthetic stacks need an x86-64 specimen");
#endif
}
