/* What newer kernels and perfs write is read, or else skipped by name. */
#include "tests/cli/cli.h"
#include "tests/support/recording_layout.h"
#include "tests/support/recording_words.h"

enum {
    ABI_SIMD = 4,
    MISC_BUILD_ID = 1 << 14,
    FEATURE_COMPRESSED = 27,
    FEATURE_E_MACHINE = 33,
};

static const char *fold_written(void)
{
    return output_of("jd2fold --report report.json");
}

static const char *messages_of(const struct recording *recording)
{
    recording_write(recording, "perf.data");
    struct outcome outcome = succeed("jd2fold --report report.json");
    ck_assert_str_eq(outcome.output, PLAIN_STACKS);
    return outcome.messages;
}

static void expect_too_new(const char *words)
{
    expect_warnings("recording-too-new");
    expect_contains(warning_message(last_report(), "recording-too-new"), words);
}

static struct recording *record_plain(void)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    return recording;
}

static struct recording *record_registers(uint64_t abi, struct chain after_registers)
{
#ifndef __x86_64__
    test_skip("the synthetic stacks need an x86-64 specimen");
#endif
    struct recording *recording = recording_new();
    recording_copy_stacks(recording, 256);
    struct specimen app = start_app(recording);
    for (int i = 0; i < 3; i++)
        add_user_state(recording, (struct user_state){app.leaf, STACK_WORD(0),
                                                      WORDS(STACK_WORD(2), app.main, 0, app.start), abi,
                                                      after_registers});
    return recording;
}

TEST(the_stack_copy_is_found_after_simd_registers)
{
    const struct chain blocks[] = {WORDS(0, 0, 0, 0), WORDS(2, 2, 0, 0, 8, 8, 8, 8),
                                   WORDS(1, 4, 2, 1, 16, 16, 16, 16, 16, 16)};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        expect_lines(fold(record_registers(PERF_SAMPLE_REGS_ABI_64 | ABI_SIMD, blocks[i]), ""), PLAIN_STACKS);
        expect_warnings("");
    }
}

TEST(a_32_bit_process_with_simd_registers_is_not_unwound_as_a_64_bit_one)
{
    expect_lines(fold(record_registers(PERF_SAMPLE_REGS_ABI_32 | ABI_SIMD, WORDS(0, 0, 0, 0)), ""),
                 "app;[truncated];specimen_leaf 3\n");
}

TEST(simd_registers_in_another_layout_cut_the_stack)
{
    const uint64_t counts_of_16_bits = 0x20001;
    expect_lines(
        fold(record_registers(PERF_SAMPLE_REGS_ABI_64 | ABI_SIMD, WORDS(counts_of_16_bits, 1, 2)), ""),
        "app;[truncated];specimen_leaf 3\n");
    expect_too_new("SIMD registers");
}

TEST(an_unknown_register_flag_cuts_the_stack)
{
    expect_lines(fold(record_registers(PERF_SAMPLE_REGS_ABI_64 | 8, WORDS(0)), ""),
                 "app;[truncated];specimen_leaf 3\n");
    expect_too_new("bit 3 of the registers' ABI word");
}

TEST(samples_with_an_unknown_field_are_refused)
{
    struct recording *recording = record_plain();
    recording->sample_type |= UINT64_C(1) << 25 | UINT64_C(1) << 40;
    recording_write(recording, "perf.data");
    expect_contains(run_expecting(1, "jd2fold").messages, "bits 25, 40 of sample_type");
}

TEST(other_events_outlive_one_with_an_unknown_field)
{
    struct recording *recording = recording_new();
    recording_add_event(recording, "page-faults", PERF_COUNT_SW_PAGE_FAULTS);
    struct specimen app = start_app(recording);
    recording->event = 1;
    add_samples(recording, 5, CHAIN(app.start));
    recording->event = 0;
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    recording_write(recording, "perf.data");
    set_attribute("perf.data", 1, SAMPLE_TYPE_OFFSET, recording->sample_type | 1 << 26);
    expect_lines(fold_written(), PLAIN_STACKS);
    expect_too_new("bit 26 of sample_type is not known, so 5 samples were skipped");
}

TEST(an_unknown_read_format_hides_the_call_chain)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    recording->sample_type |= PERF_SAMPLE_READ;
    add_words(
        recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
        WORDS(app.leaf, IDS(recording), recording->time, 1, 500, FIRST_EVENT_ID, 2, 2, app.leaf, app.main));
    recording_write(recording, "perf.data");
    set_attribute("perf.data", 0, READ_FORMAT_OFFSET, PERF_FORMAT_ID | 1 << 5);
    expect_lines(fold_written(), "app;[truncated];specimen_leaf 1\n");
    expect_too_new("bit 5 of read_format");
}

TEST(an_unknown_branch_format_spares_the_call_chain)
{
    struct recording *recording = record_plain();
    recording->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    recording_write(recording, "perf.data");
    set_attribute("perf.data", 0, BRANCH_TYPE_OFFSET, PERF_SAMPLE_BRANCH_ANY | 1 << 20);
    expect_lines(fold_written(), PLAIN_STACKS);
    expect_too_new("bit 20 of branch_sample_type");
}

TEST(an_unknown_marker_ends_the_call_chain)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_words(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
              WORDS(app.leaf, IDS(recording), recording->time, 1, 3, (uint64_t)-768, app.middle, app.main));
    expect_lines(fold(recording, ""), "app;[truncated];specimen_leaf 1\n");
    expect_too_new("context marker -768");
}

TEST(junk_in_the_user_part_is_not_a_marker)
{
    const uint64_t junk[] = {UINT64_MAX, PERF_CONTEXT_KERNEL, CONTEXT_USER_DEFERRED};
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    for (size_t i = 0; i < COUNT_OF(junk); i++)
        add_words(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                  WORDS(app.leaf, IDS(recording), recording->time, 1, 4, PERF_CONTEXT_USER, app.leaf, junk[i],
                        app.main));
    expect_lines(fold(recording, ""), "app;[truncated];specimen_leaf 3\n");
    expect_warnings("no-frame-pointers");
}

/* The deferred record is absent, is another thread's, or holds build ids. */
TEST_EACH(a_stack_without_its_deferred_part_is_cut, 3)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_words(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
              WORDS(app.leaf, IDS(recording), recording->time, 1, 2, CONTEXT_USER_DEFERRED, 77));
    recording->tid += _i == 1;
    if (_i)
        add_words(recording, RECORD_CALLCHAIN_DEFERRED, _i == 2 ? MISC_BUILD_ID : 0,
                  WORDS(77, 2, app.main, app.start));
    expect_lines(fold(recording, ""), "app;[truncated];specimen_leaf 1\n");
    expect_contains(warning_message(last_report(), "deferred-chains-missing"), "1 stack is cut");
    if (_i == 2)
        expect_contains(warning_message(last_report(), "recording-too-new"), "build ids");
}

TEST(an_off_cpu_sample_is_taken_from_its_raw_data)
{
    enum {
        BPF_OUTPUT = 10,
        RAW_SIZE = 8 * sizeof(uint64_t) + sizeof(uint32_t),
    };
    struct recording *recording = recording_new();
    recording->events[0] = (struct recorded_event){"offcpu-time", BPF_OUTPUT};
    recording->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
    struct specimen app = start_app(recording);
    struct bytes body = {0};
    put_words(&body, WORDS(IN_SCHEDULER, 0, recording->time));
    bytes_u32(&body, RAW_SIZE);
    put_words(&body, WORDS(IDS(recording), 700, 4, PERF_CONTEXT_USER, app.leaf, app.main, app.start, 0));
    bytes_u32(&body, 0);
    add_record(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, &body);
    expect_lines(fold(recording, "--weight period"), "app;_start;main;specimen_leaf 700\n");
}

TEST(skipped_records_features_and_flags_are_named)
{
    const uint32_t types[] = {85, 86, 86, 23, 87, 23};
    struct recording *recording = record_plain();
    for (size_t i = 0; i < COUNT_OF(types); i++)
        add_words(recording, types[i], 0, WORDS(1, 2));
    recording->extra_feature = 50;
    bytes_u64(&recording->extra_contents, 1);
    const char *messages = messages_of(recording);
    expect_contains(messages, "3 records of scheduler statistics (SCHEDSTAT_CPU");
    expect_contains(messages, "3 records of the unknown types 23, 87\n");
    expect_contains(messages, "1 feature of the unknown type 50\n");
    expect_warnings("");
    set_attribute("perf.data", 0, FLAGS_OFFSET, UINT64_C(1) << 39 | UINT64_C(1) << 41);
    expect_contains(succeed("jd2fold").messages, "unknown bit 41 of perf_event_attr's flags");
}

TEST(an_unknown_compression_is_refused)
{
    struct recording *recording = record_plain();
    recording->extra_feature = FEATURE_COMPRESSED;
    bytes_u32(&recording->extra_contents, 0);
    bytes_u32(&recording->extra_contents, 2);
    recording_write(recording, "perf.data");
    expect_contains(run_expecting(1, "jd2fold").messages, "method 2");
}

TEST_EACH(the_family_x86_is_unwound_as_its_machine, 2)
{
    struct recording *recording = record_registers(0, (struct chain){0});
    recording->architecture = "x86";
    recording->extra_feature = FEATURE_E_MACHINE;
    if (_i)
        bytes_u64(&recording->extra_contents, 62);
    ck_assert_ptr_null(strstr(messages_of(recording), "unknown"));
}

TEST(a_guests_build_id_is_not_the_hosts)
{
    const uint8_t other_id[BUILD_ID_SIZE] = "the guest's own app";
    struct recording *recording = recording_new();
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    add_build_id(recording, app.code.path, other_id);
    bytes_patch(&recording->build_ids, offsetof(struct perf_event_header, misc), PERF_RECORD_MISC_GUEST_USER,
                sizeof(uint16_t));
    add_exec(recording, "app");
    add_mapping(recording, app.code);
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, "--sysroot /"), PLAIN_STACKS);
}

TEST(a_partial_list_of_mappings_is_noted)
{
    struct recording *recording = record_plain();
    add_words(recording, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT,
              WORDS(IDS(recording), JIT_BASE, JIT_SIZE, 0, '/'));
    expect_contains(messages_of(recording), "mappings of 1 running process");
}
