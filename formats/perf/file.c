/* Reads the header of perf.data, its attribute table and its table of features. */
#include "formats/perf/file.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

enum {
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16,
    SMALLEST_ATTRIBUTES_SIZE = 64,
    FEATURE_WORDS = 4,
};

struct section {
    uint64_t offset;
    uint64_t size;
};

static struct section read_section(struct cursor *in)
{
    struct section section;
    section.offset = cursor_u64(in);
    section.size = cursor_u64(in);
    return section;
}

static bool holds_section(const struct perf_file *file, struct section section)
{
    return section.offset <= file->whole.size && section.size <= file->whole.size - section.offset;
}

static struct cursor open_section(const struct perf_file *file, struct section section)
{
    return cursor_over(bytes_slice(file->whole, section.offset, section.size), file->swapped);
}

bool perf_is_recording(struct bytes contents)
{
    struct cursor in = cursor_over(contents, false);
    uint64_t magic = cursor_u64(&in);
    return magic == MAGIC || magic == __builtin_bswap64(MAGIC);
}

static bool add_event(struct perf_file *file, struct cursor attributes, struct cursor ids)
{
    struct perf_event event;
    perf_read_event(attributes, &event);
    while (cursor_left(&ids) >= sizeof(uint64_t)) {
        if (!index_map_put(&file->event_by_id, cursor_u64(&ids), 0, file->events.count))
            return false;
    }
    return vector_push(&file->events, event);
}

static int read_events(struct perf_file *file, struct section table, uint64_t entry_size, struct error *err)
{
    if (entry_size < SMALLEST_ATTRIBUTES_SIZE + SECTION_SIZE || table.size < entry_size)
        return error_set(err, "the header is damaged: it lists no events");
    if (!holds_section(file, table))
        return error_at(err, file->whole.size, "is cut short before the end of its list of events");
    struct cursor in = open_section(file, table);
    while (cursor_left(&in) >= entry_size) {
        struct cursor attributes = cursor_part(&in, entry_size - SECTION_SIZE);
        if (!add_event(file, attributes, open_section(file, read_section(&in))))
            return error_memory(err);
    }
    return 0;
}

/* A section for each bit that is set follows the records. */
static bool read_features(struct perf_file *file, struct cursor *bits, uint64_t table_offset)
{
    struct cursor table = cursor_over(bytes_from(file->whole, table_offset), file->swapped);
    for (uint64_t word = 0; word < FEATURE_WORDS; word++) {
        for (uint64_t left = cursor_u64(bits); left; left &= left - 1) {
            uint64_t feature = word * 64 + (uint64_t)__builtin_ctzll(left);
            if (!perf_read_feature(file, feature, open_section(file, read_section(&table))))
                return false;
        }
    }
    return true;
}

static bool name_events(struct perf_file *file)
{
    for (uint32_t i = 0; i < file->events.count; i++) {
        struct perf_event *event = &file->events.items[i];
        if (!event->name)
            event->name = perf_event_default_name(event, &file->arena);
        if (!event->name)
            return false;
    }
    return true;
}

int perf_file_open(struct perf_file *file, struct bytes contents, struct error *err)
{
    struct cursor in = cursor_over(contents, false);
    in.swapped = cursor_u64(&in) != MAGIC;
    *file = (struct perf_file){.whole = contents, .swapped = in.swapped};
    if (cursor_u64(&in) == PIPE_HEADER_SIZE)
        return error_set(err, "is in perf's pipe form, which is not read; record with -o FILE");
    uint64_t entry_size = cursor_u64(&in);
    struct section events = read_section(&in);
    struct section records = read_section(&in);
    cursor_skip(&in, SECTION_SIZE); /* event types, no longer written */
    if (cursor_overran(&in))
        return error_at(err, contents.size, "is cut short in its header");
    if (read_events(file, events, entry_size, err))
        return -1;
    if (records.size == 0 || !holds_section(file, records))
        return error_set(err, "is unfinished: perf record was killed, or the file was cut short");
    file->records = bytes_slice(contents, records.offset, records.size);
    if (!read_features(file, &in, records.offset + records.size) || !name_events(file))
        return error_memory(err);
    return 0;
}

void perf_file_free(struct perf_file *file)
{
    arena_free(&file->arena);
    vector_free(&file->events);
    index_map_free(&file->event_by_id);
    vector_free(&file->features.command_line);
    vector_free(&file->features.build_ids);
}
