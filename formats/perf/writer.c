/* The header and the table of features hold sizes that are known only later, so they are written last, into
 * room that was left for them. */
#include "formats/perf/writer.h"

#include <sys/param.h>
#include <unistd.h>

#include "formats/perf/header.h"
#include "formats/perf/unwound.h"

enum {
    FEATURE_COUNT = FEATURE_WORDS * 64,
    LARGEST_ATTRIBUTES = 4096, /* the kernel takes no more than a page */
    TEXT_ALIGNMENT = 64,
    LONGEST_PATH = 4096,
    CLOCK_DATA_VERSION = 1,
};

struct extent {
    uint64_t offset;
    uint64_t size;
};

struct stored_header {
    uint64_t magic;
    uint64_t size;
    uint64_t entry_size;
    struct extent events;
    struct extent records;
    struct extent event_types;
    uint64_t features[FEATURE_WORDS];
};

static void put_u32(struct sink *out, size_t value)
{
    sink_write(out, bytes_of(&(uint32_t){(uint32_t)value}, sizeof(uint32_t)));
}

static void put_u64(struct sink *out, uint64_t value)
{
    sink_write(out, bytes_of(&value, sizeof value));
}

static void put_padded(struct sink *out, struct bytes contents, size_t size)
{
    sink_write(out, contents);
    for (size_t i = contents.size; i < size; i++)
        sink_character(out, 0);
}

static void put_text(struct sink *out, const char *text)
{
    size_t size = roundup(strlen(text) + 1, TEXT_ALIGNMENT);
    put_u32(out, size);
    put_padded(out, bytes_of_string(text), size);
}

static void put_record_header(struct sink *out, uint32_t type, uint16_t flags, size_t body_size)
{
    const uint16_t rest[] = {flags, (uint16_t)(RECORD_HEADER_SIZE + body_size)};
    put_u32(out, type);
    sink_write(out, bytes_of(rest, sizeof rest));
}

static void put_attributes(struct perf_writer *writer, const struct perf_event *event)
{
    uint8_t attributes[LARGEST_ATTRIBUTES] = {0};
    uint32_t size = (uint32_t)writer->attributes_size;
    memcpy(attributes, event->attributes.data, MIN(event->attributes.size, size));
    memcpy(attributes + sizeof event->type, &size, sizeof size);
    if (perf_unwound_applies(event, writer->judges_chains))
        perf_unwound_attributes(attributes);
    sink_write(&writer->sink, bytes_of(attributes, size));
}

static struct bytes whole_ids(const struct perf_event *event)
{
    return bytes_slice(event->ids, 0, event->ids.size / sizeof(uint64_t) * sizeof(uint64_t));
}

int perf_writer_start(struct perf_writer *writer, const struct perf_file *file, bool judges_chains,
                      int descriptor, struct error *err)
{
    *writer = (struct perf_writer){
        .file = file, .judges_chains = judges_chains, .attributes_size = UNWOUND_ATTRIBUTES_SIZE};
    struct sink *out = &writer->sink;
    if (sink_open(out, descriptor, false, 1, err))
        return -1;
    put_padded(out, bytes_of("", 0), sizeof(struct stored_header));
    uint64_t ids_offset = sink_size(out);
    for (uint32_t i = 0; i < file->events.count; i++) {
        const struct perf_event *event = &file->events.items[i];
        writer->attributes_size =
            MAX(writer->attributes_size, MIN(event->attributes.size, LARGEST_ATTRIBUTES));
        sink_write(out, whole_ids(event));
    }
    writer->events_offset = sink_size(out);
    for (uint32_t i = 0; i < file->events.count; i++) {
        const struct perf_event *event = &file->events.items[i];
        put_attributes(writer, event);
        put_u64(out, ids_offset);
        put_u64(out, whole_ids(event).size);
        ids_offset += whole_ids(event).size;
    }
    writer->records_offset = sink_size(out);
    return 0;
}

void perf_writer_add(struct perf_writer *writer, uint32_t type, uint16_t flags, const struct bytes *parts,
                     size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    put_record_header(&writer->sink, type, flags, size);
    for (size_t i = 0; i < count; i++)
        sink_write(&writer->sink, parts[i]);
}

static void put_build_ids(struct perf_writer *writer)
{
    const struct perf_features *features = &writer->file->features;
    for (uint32_t i = 0; i < features->build_ids.count; i++) {
        const struct perf_build_id *entry = &features->build_ids.items[i];
        struct bytes path = bytes_slice(bytes_of_string(entry->path), 0, LONGEST_PATH);
        struct bytes id = bytes_slice(build_id_bytes(&entry->id), 0, PERF_BUILD_ID_SIZE);
        size_t path_size = roundup(path.size + 1, TEXT_ALIGNMENT);
        put_record_header(&writer->sink, RECORD_BUILD_ID,
                          BUILD_ID_HAS_SIZE | (entry->is_in_kernel ? CPU_MODE_KERNEL : CPU_MODE_USER),
                          sizeof(uint32_t) + PERF_BUILD_ID_SIZE + sizeof(uint32_t) + path_size);
        put_u32(&writer->sink, UINT32_MAX); /* the host, and no guest */
        put_padded(&writer->sink, id, PERF_BUILD_ID_SIZE);
        put_padded(&writer->sink, bytes_of(&(uint8_t){(uint8_t)id.size}, 1), sizeof(uint32_t));
        put_padded(&writer->sink, path, path_size);
    }
}

static void put_event_descriptions(struct perf_writer *writer)
{
    put_u32(&writer->sink, writer->file->events.count);
    put_u32(&writer->sink, writer->attributes_size);
    for (uint32_t i = 0; i < writer->file->events.count; i++) {
        const struct perf_event *event = &writer->file->events.items[i];
        put_attributes(writer, event);
        put_u32(&writer->sink, event->ids.size / sizeof(uint64_t));
        put_text(&writer->sink, event->name);
        sink_write(&writer->sink, whole_ids(event));
    }
}

static void put_command_line(struct perf_writer *writer)
{
    const struct perf_features *features = &writer->file->features;
    put_u32(&writer->sink, features->command_line.count);
    for (uint32_t i = 0; i < features->command_line.count; i++)
        put_text(&writer->sink, features->command_line.items[i]);
}

static void put_clock_data(struct perf_writer *writer)
{
    put_u32(&writer->sink, CLOCK_DATA_VERSION);
    put_u32(&writer->sink, (uint32_t)writer->file->events.items[0].clock_id);
    put_u64(&writer->sink, writer->file->features.reference_wall_time);
    put_u64(&writer->sink, writer->file->features.reference_time);
}

static void put_processor_counts(struct perf_writer *writer)
{
    put_u32(&writer->sink, writer->file->features.processors);
    put_u32(&writer->sink, writer->file->features.online_processors);
}

/* Where a feature's section comes from. It is left out if all are empty. */
struct source {
    void (*put)(struct perf_writer *writer);
    const char *text;
    struct bytes stored;
};

static void find_sources(const struct perf_features *features, struct source sources[FEATURE_COUNT])
{
    for (uint32_t i = 0; i < features->sections.count; i++) {
        if (features->sections.items[i].feature < FEATURE_COUNT)
            sources[features->sections.items[i].feature].stored = features->sections.items[i].contents;
    }
    /* These describe a layout that the new file does not have. */
    sources[FEATURE_COMPRESSION] = sources[FEATURE_DIRECTORY] = sources[FEATURE_HARDWARE_TRACES] =
        (struct source){0};
    sources[FEATURE_BUILD_ID] = (struct source){.put = features->build_ids.count ? put_build_ids : NULL};
    sources[FEATURE_EVENT_DESCRIPTIONS].put = put_event_descriptions;
    sources[FEATURE_COMMAND_LINE].put = features->command_line.count ? put_command_line : NULL;
    sources[FEATURE_CLOCK_DATA].put = features->reference_wall_time ? put_clock_data : NULL;
    sources[FEATURE_PROCESSOR_COUNTS].put = features->processors ? put_processor_counts : NULL;
    sources[FEATURE_HOST_NAME].text = features->host_name;
    sources[FEATURE_KERNEL_RELEASE].text = features->kernel_release;
    sources[FEATURE_VERSION].text = features->perf_version;
    sources[FEATURE_ARCHITECTURE].text = features->architecture;
}

static bool is_present(const struct source *source)
{
    return source->put || source->text || source->stored.size;
}

/* Returns how many it wrote. */
static size_t put_features(struct perf_writer *writer, uint64_t bits[FEATURE_WORDS], struct extent *table)
{
    struct source sources[FEATURE_COUNT] = {0};
    find_sources(&writer->file->features, sources);
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++)
        put_padded(&writer->sink, bytes_of("", 0), is_present(&sources[feature]) ? SECTION_SIZE : 0);
    size_t count = 0;
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
        const struct source *source = &sources[feature];
        if (!is_present(source))
            continue;
        uint64_t start = sink_size(&writer->sink);
        if (source->put)
            source->put(writer);
        else if (source->text)
            put_text(&writer->sink, source->text);
        else
            sink_write(&writer->sink, source->stored);
        bits[feature / 64] |= UINT64_C(1) << feature % 64;
        table[count++] = (struct extent){start, sink_size(&writer->sink) - start};
    }
    return count;
}

static bool put_at(const struct perf_writer *writer, uint64_t offset, const void *data, size_t size)
{
    return pwrite(writer->sink.descriptor, data, size, (off_t)offset) == (ssize_t)size;
}

int perf_writer_finish(struct perf_writer *writer, struct error *err)
{
    uint64_t table_offset = sink_size(&writer->sink);
    struct stored_header header = {
        .magic = PERF_MAGIC,
        .size = sizeof header,
        .entry_size = writer->attributes_size + SECTION_SIZE,
        .events = {writer->events_offset, writer->records_offset - writer->events_offset},
        .records = {writer->records_offset, table_offset - writer->records_offset},
    };
    struct extent table[FEATURE_COUNT];
    size_t count = put_features(writer, header.features, table);
    if (sink_finish(&writer->sink, err))
        return -1;
    bool ok = put_at(writer, table_offset, table, count * sizeof *table) &&
              put_at(writer, 0, &header, sizeof header);
    return ok ? 0 : error_system(err, "cannot write");
}

void perf_writer_free(struct perf_writer *writer)
{
    sink_free(&writer->sink);
}
