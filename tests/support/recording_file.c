/* Puts the header, attributes and features of a synthetic perf.data around its records. */
#include "tests/support/recording.h"
#include "tests/support/recording_layout.h"
#include "tests/support/text.h"

#include <time.h>

#define FILE_MAGIC UINT64_C(0x32454c4946524550)

enum {
    HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    ATTRIBUTE_SIZE = PERF_ATTR_SIZE_VER5,
};

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_EVENT_DESCRIPTIONS = 12,
    FEATURE_LIMIT = 64,
};

static void put_attribute(struct bytes *out, const struct recording *recording, unsigned event)
{
    bool copies_stacks = recording->stack_copy_size > 0;
    struct perf_event_attr attribute = {
        .type = PERF_TYPE_SOFTWARE,
        .size = ATTRIBUTE_SIZE,
        .config = recording->events[event].config,
        .sample_freq = 1000,
        .sample_type = recording->sample_type,
        .freq = 1,
        .inherit = 1,
        .mmap = event == 0,
        .mmap2 = event == 0,
        .comm = event == 0,
        .comm_exec = event == 0,
        .task = event == 0,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .exclude_callchain_user = copies_stacks,
        .sample_regs_user = copies_stacks ? USER_REGISTER_MASK : 0,
        .sample_stack_user = recording->stack_copy_size,
    };
    bytes_append(out, &attribute, ATTRIBUTE_SIZE);
}

static void put_sized_string(struct bytes *out, const char *string)
{
    size_t start = out->size;
    bytes_u32(out, 0);
    bytes_string(out, string, NAME_ALIGNMENT);
    bytes_patch(out, start, out->size - start - sizeof(uint32_t), sizeof(uint32_t));
}

static void put_event_descriptions(struct bytes *out, const struct recording *recording)
{
    bytes_u32(out, recording->event_count);
    bytes_u32(out, ATTRIBUTE_SIZE);
    for (unsigned event = 0; event < recording->event_count; event++) {
        put_attribute(out, recording, event);
        bytes_u32(out, 1);
        put_sized_string(out, recording->events[event].name);
        bytes_u64(out, FIRST_EVENT_ID + event);
    }
}

/* Returns the set of features that are not empty. */
static uint64_t build_features(struct bytes features[FEATURE_LIMIT], const struct recording *recording)
{
    features[FEATURE_BUILD_ID] = recording->build_ids;
    put_sized_string(&features[FEATURE_HOSTNAME], recording->hostname);
    put_sized_string(&features[FEATURE_OS_RELEASE], "0.0.0-synthetic");
    put_sized_string(&features[FEATURE_ARCHITECTURE], recording->architecture);
    features[recording->extra_feature] = recording->extra_contents;
    put_event_descriptions(&features[FEATURE_EVENT_DESCRIPTIONS], recording);
    uint64_t present = 0;
    for (unsigned i = 0; i < FEATURE_LIMIT; i++)
        present |= (uint64_t)(features[i].size > 0) << i;
    return present;
}

static void put_section(struct bytes *out, uint64_t offset, uint64_t size)
{
    bytes_u64(out, offset);
    bytes_u64(out, size);
}

static void put_features(struct bytes *out, const struct bytes features[FEATURE_LIMIT], uint64_t present)
{
    uint64_t offset = out->size + (uint64_t)__builtin_popcountll(present) * SECTION_SIZE;
    for (unsigned i = 0; i < FEATURE_LIMIT; i++) {
        if (features[i].size > 0)
            put_section(out, offset, features[i].size);
        offset += features[i].size;
    }
    for (unsigned i = 0; i < FEATURE_LIMIT; i++)
        bytes_append(out, features[i].data, features[i].size);
}

void recording_write(const struct recording *recording, const char *path)
{
    struct bytes features[FEATURE_LIMIT] = {0};
    uint64_t present = build_features(features, recording);
    uint64_t attributes_offset = HEADER_SIZE + recording->event_count * sizeof(uint64_t);
    uint64_t attributes_size = recording->event_count * (ATTRIBUTE_SIZE + SECTION_SIZE);

    struct bytes out = {0};
    bytes_u64(&out, FILE_MAGIC);
    bytes_u64(&out, HEADER_SIZE);
    bytes_u64(&out, ATTRIBUTE_SIZE + SECTION_SIZE);
    put_section(&out, attributes_offset, attributes_size);
    put_section(&out, attributes_offset + attributes_size, recording->records.size);
    put_section(&out, 0, 0); /* event types, long unused */
    bytes_u64(&out, present);
    bytes_fill(&out, 0, HEADER_SIZE - out.size);

    for (unsigned event = 0; event < recording->event_count; event++)
        bytes_u64(&out, FIRST_EVENT_ID + event);
    for (unsigned event = 0; event < recording->event_count; event++) {
        put_attribute(&out, recording, event);
        put_section(&out, HEADER_SIZE + event * sizeof(uint64_t), sizeof(uint64_t));
    }
    bytes_append(&out, recording->records.data, recording->records.size);
    put_features(&out, features, present);
    write_file(path, out.data, out.size);
}
