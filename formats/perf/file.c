/* Reads the header of perf.data, its attribute table and its table of features. */
#include "formats/perf/header.h"

#include "formats/base/limits.h"

#define FIRST_VERSION_MAGIC UINT64_C(0x454c494646524550) /* "PERFFILE" */

enum {
    PIPE_HEADER_SIZE = 16,
    EVENT_TYPE_SIZE = 72,
    COMPRESSION_ZSTD = 1,
    HAS_HOST_NAME = 1 << 3,
    HAS_PARTS = 1 << 24,
};

struct section {
    uint64_t offset;
    uint64_t size;
};

struct header {
    bool swapped;
    bool is_pipe;
    uint64_t entry_size;
    struct section events;
    struct section records;
    struct section event_types;
    uint64_t features[FEATURE_WORDS];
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

static bool has_magic(struct bytes contents, uint64_t wanted)
{
    struct cursor in = cursor_over(contents, false);
    uint64_t magic = cursor_u64(&in);
    return magic == wanted || magic == __builtin_bswap64(wanted);
}

bool perf_is_recording(struct bytes contents)
{
    return has_magic(contents, PERF_MAGIC) || has_magic(contents, FIRST_VERSION_MAGIC);
}

/* The bits are an array of longs, so a 32-bit big-endian machine has the halves of each word the other way
 * round. perf always records the host name, whose bit shows which it is. */
static void read_feature_bits(struct cursor *in, uint64_t words[FEATURE_WORDS])
{
    for (int i = 0; i < FEATURE_WORDS; i++)
        words[i] = cursor_u64(in);
    bool is_big_endian = in->swapped == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    if (!is_big_endian || words[0] & HAS_HOST_NAME || !(words[0] >> 32 & HAS_HOST_NAME))
        return;
    for (int i = 0; i < FEATURE_WORDS; i++)
        words[i] = words[i] << 32 | words[i] >> 32;
}

/* False if it is cut short. */
static bool read_header(struct bytes contents, struct header *header)
{
    struct cursor in = cursor_over(contents, false);
    in.swapped = cursor_u64(&in) != PERF_MAGIC;
    *header = (struct header){.swapped = in.swapped, .is_pipe = cursor_u64(&in) == PIPE_HEADER_SIZE};
    if (header->is_pipe)
        return true;
    header->entry_size = cursor_u64(&in);
    header->events = read_section(&in);
    header->records = read_section(&in);
    header->event_types = read_section(&in);
    read_feature_bits(&in, header->features);
    return !cursor_overran(&in);
}

bool perf_has_parts(struct bytes contents)
{
    struct header header;
    return has_magic(contents, PERF_MAGIC) && read_header(contents, &header) &&
           header.features[0] & HAS_PARTS;
}

int perf_add_event(struct perf_file *file, struct cursor attributes, struct cursor ids, struct error *err)
{
    if (file->events.count == MOST_EVENTS)
        return error_limit(err, "has more than %d events, which is the limit", MOST_EVENTS);
    struct perf_event event;
    perf_read_event(attributes, &event);
    event.ids = bytes_of(ids.at, cursor_left(&ids));
    while (cursor_left(&ids) >= sizeof(uint64_t)) {
        if (!index_map_put(&file->event_by_id, cursor_u64(&ids), 0, file->events.count))
            return error_memory(err);
    }
    return vector_push(&file->events, event) ? 0 : error_memory(err);
}

static int read_events(struct perf_file *file, struct section table, uint64_t entry_size, struct error *err)
{
    if (entry_size < SMALLEST_ATTRIBUTES_SIZE + SECTION_SIZE || table.size < entry_size)
        return error_set(err, "the header is damaged: it lists no events");
    if (!holds_section(file, table))
        return error_at(err, file->whole.size, "is cut short before the end of its list of events");
    struct cursor in = open_section(file, table);
    uint64_t size_of_ids = 0;
    while (cursor_left(&in) >= entry_size) {
        struct cursor attributes = cursor_part(&in, entry_size - SECTION_SIZE);
        struct cursor ids = open_section(file, read_section(&in));
        size_of_ids += cursor_left(&ids);
        if (size_of_ids > file->whole.size)
            return error_set(err, "the header is damaged: its events' lists of ids overlap");
        if (perf_add_event(file, attributes, ids, err))
            return -1;
    }
    return 0;
}

/* A section for each bit that is set follows the records. */
static bool read_features(struct perf_file *file, const struct header *header)
{
    uint64_t table_offset = header->records.offset + header->records.size;
    struct cursor table = cursor_over(bytes_from(file->whole, table_offset), file->swapped);
    for (uint64_t word = 0; word < FEATURE_WORDS; word++) {
        for (uint64_t left = header->features[word]; left; left &= left - 1) {
            uint64_t feature = word * 64 + (uint64_t)__builtin_ctzll(left);
            struct section section = read_section(&table);
            if (cursor_overran(&table) || !holds_section(file, section))
                file->ending = ENDING_CUT_IN_FEATURES;
            if (!cursor_overran(&table) && !perf_read_feature(file, feature, open_section(file, section)))
                return false;
        }
    }
    return true;
}

static bool read_event_types(struct perf_file *file, struct cursor in)
{
    for (uint32_t left = file->events.count; left && cursor_left(&in) >= EVENT_TYPE_SIZE; left--) {
        if (!perf_read_event_type(file, cursor_part(&in, EVENT_TYPE_SIZE)))
            return false;
    }
    return true;
}

/* perf writes the size of the records last. A size of 0 is true only if the table of features comes next,
 * and a record's header, read as an offset, lies far outside any file. */
static enum perf_ending ending_of(const struct perf_file *file, struct section records)
{
    if (records.size)
        return holds_section(file, records) ? ENDING_WHOLE : ENDING_CUT_IN_RECORDS;
    struct cursor in = cursor_over(bytes_from(file->whole, records.offset), file->swapped);
    struct section feature = read_section(&in);
    return feature.offset > records.offset && holds_section(file, feature) ? ENDING_WHOLE : ENDING_UNFINISHED;
}

static int read_sections(struct perf_file *file, const struct header *header, struct error *err)
{
    if (read_events(file, header->events, header->entry_size, err))
        return -1;
    file->ending = ending_of(file, header->records);
    bool has_features = file->ending == ENDING_WHOLE;
    if (header->records.offset < file->whole.size)
        file->records = bytes_slice(file->whole, header->records.offset,
                                    has_features ? header->records.size : UINT64_MAX);
    if (has_features && !read_features(file, header))
        return error_memory(err);
    return read_event_types(file, open_section(file, header->event_types)) ? 0 : error_memory(err);
}

int perf_file_open(struct perf_file *file, struct bytes contents, struct error *err)
{
    struct header header;
    bool is_whole = read_header(contents, &header);
    *file = (struct perf_file){.whole = contents, .swapped = header.swapped, .is_pipe = header.is_pipe};
    if (has_magic(contents, FIRST_VERSION_MAGIC))
        return error_set(
            err, "is in the PERFFILE format, the first version of perf.data, which is not read; record with "
                 "a newer perf");
    if (!is_whole)
        return error_at(err, contents.size, "is cut short in its header");
    if (file->is_pipe)
        file->records = bytes_from(contents, PIPE_HEADER_SIZE);
    if (file->is_pipe ? perf_read_pipe_header(file, err) : read_sections(file, &header, err))
        return -1;
    if (file->features.compression > COMPRESSION_ZSTD)
        return error_limit(err, "is compressed by perf's method %u, and only zstd is read; record without -z",
                           file->features.compression);
    return perf_name_events(file) ? 0 : error_memory(err);
}

struct perf_framer perf_file_framer(const struct perf_file *file)
{
    uint64_t offset = file->records.size ? (uint64_t)(file->records.data - file->whole.data) : 0;
    bool is_open_ended =
        file->is_pipe || file->ending == ENDING_UNFINISHED || file->ending == ENDING_CUT_IN_RECORDS;
    return (struct perf_framer){cursor_over(file->records, file->swapped), offset,
                                .is_open_ended = is_open_ended};
}

void perf_file_free(struct perf_file *file)
{
    arena_free(&file->arena);
    vector_free(&file->parts);
    vector_free(&file->events);
    index_map_free(&file->event_by_id);
    vector_free(&file->features.command_line);
    vector_free(&file->features.build_ids);
    vector_free(&file->features.sections);
}
