/* Reads the feature sections of perf.data that bear on a conversion. */
#include "formats/perf/header.h"
#include "formats/perf/sample.h"

/* Leaves `text` alone if the section is cut short. */
static bool read_text(struct perf_file *file, struct cursor *in, const char **text)
{
    struct bytes value = cursor_padded_string(in, cursor_u32(in));
    if (cursor_overran(in))
        return true;
    *text = arena_copy(&file->arena, value);
    return *text != NULL;
}

static bool read_command_line(struct perf_file *file, struct cursor *in)
{
    for (uint32_t left = cursor_u32(in); left && !cursor_overran(in); left--) {
        const char *argument = NULL;
        if (!read_text(file, in, &argument) ||
            (argument && !vector_push(&file->features.command_line, argument)))
            return false;
    }
    return true;
}

bool perf_read_build_id(struct perf_file *file, uint16_t flags, struct cursor in)
{
    cursor_skip(&in, sizeof(uint32_t)); /* the machine's pid */
    struct bytes id = cursor_bytes(&in, PERF_BUILD_ID_SIZE);
    uint8_t size = cursor_u8(&in);
    cursor_skip(&in, 3);
    /* A guest's file may have the path of one of the host's. */
    if (cursor_overran(&in) || perf_is_guest_mode(perf_mode_of_flags(flags)))
        return true;
    struct perf_build_id entry = {
        .path = arena_copy(&file->arena, cursor_padded_string(&in, cursor_left(&in))),
        .id = build_id_of(flags & BUILD_ID_HAS_SIZE ? bytes_slice(id, 0, size) : id),
        .is_in_kernel = perf_mode_of_flags(flags) == CPU_MODE_KERNEL,
    };
    return entry.path && vector_push(&file->features.build_ids, entry);
}

static bool read_build_ids(struct perf_file *file, struct cursor *in)
{
    while (cursor_left(in)) {
        cursor_skip(in, sizeof(uint32_t));
        uint16_t flags = cursor_u16(in);
        uint64_t size = cursor_u16(in);
        if (!perf_read_build_id(file, flags, cursor_part(in, size - RECORD_HEADER_SIZE)))
            return false;
    }
    return true;
}

static bool read_event_names(struct perf_file *file, struct cursor *in)
{
    uint32_t count = cursor_u32(in);
    uint32_t attributes_size = cursor_u32(in);
    for (uint32_t position = 0; position < count && !cursor_overran(in); position++) {
        cursor_skip(in, attributes_size);
        uint32_t id_count = cursor_u32(in);
        const char *name = NULL;
        if (!read_text(file, in, &name))
            return false;
        struct cursor ids = cursor_items(in, id_count, sizeof(uint64_t));
        uint32_t event = id_count ? index_map_get(&file->event_by_id, cursor_u64(&ids), 0) : NO_INDEX;
        if (event == NO_INDEX)
            event = position;
        if (name && *name && event < file->events.count)
            file->events.items[event].name = name;
    }
    return true;
}

static void read_clock_data(struct perf_features *features, struct cursor *in)
{
    cursor_skip(in, 2 * sizeof(uint32_t)); /* version, clock id */
    uint64_t wall_time = cursor_u64(in);
    features->reference_time = cursor_u64(in);
    features->reference_wall_time = cursor_overran(in) ? 0 : wall_time;
}

bool perf_read_feature(struct perf_file *file, uint64_t feature, struct cursor in)
{
    struct perf_features *features = &file->features;
    if (!vector_push(&features->sections, (struct perf_section){feature, bytes_of(in.at, cursor_left(&in))}))
        return false;
    switch (feature) {
    case FEATURE_TRACING_DATA:
        return perf_read_tracing_data(file, in);
    case FEATURE_BUILD_ID:
        return read_build_ids(file, &in);
    case FEATURE_HOST_NAME:
        return read_text(file, &in, &features->host_name);
    case FEATURE_KERNEL_RELEASE:
        return read_text(file, &in, &features->kernel_release);
    case FEATURE_VERSION:
        return read_text(file, &in, &features->perf_version);
    case FEATURE_ARCHITECTURE:
        return read_text(file, &in, &features->architecture);
    case FEATURE_PROCESSOR:
        return read_text(file, &in, &features->processor);
    case FEATURE_COMMAND_LINE:
        return read_command_line(file, &in);
    case FEATURE_EVENT_DESCRIPTIONS:
        return read_event_names(file, &in);
    case FEATURE_CLOCK_DATA:
        read_clock_data(features, &in);
        return true;
    case FEATURE_COMPRESSION:
        cursor_skip(&in, sizeof(uint32_t)); /* version */
        features->compression = cursor_u32(&in);
        return true;
    case FEATURE_ELF_MACHINE:
        features->elf_machine = cursor_u32(&in);
        return true;
    default:
        /* The pipe form ends its features with an empty one, numbered past the last. */
        if (feature > FEATURE_LAST_KNOWN && cursor_left(&in))
            perf_kinds_add(&features->unknown, feature);
        return true;
    }
}
