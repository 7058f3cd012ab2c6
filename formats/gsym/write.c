/* Keeps the tables of strings and files, and lays out the whole file, in this machine's byte order. */
#include <libdeflate.h>
#include <sys/param.h>

#include "formats/gsym/layout.h"
#include "formats/gsym/writer.h"

enum pointer_kind {
    POINTER_TO_TEXT,
    POINTER_TO_PATH,
};

/* The empty string is there twice: at 0 for none, and at 1 for text that is empty. */
uint32_t gsym_add_bytes(struct gsym_writer *writer, struct bytes text)
{
    if (writer->string_offsets.count == 0) {
        buffer_add(&writer->string_bytes, bytes_of("\0", 2));
        writer->out_of_memory |= !vector_push(&writer->string_offsets, 1);
    }
    uint32_t string = string_intern(&writer->strings, text);
    if (string == writer->string_offsets.count) {
        writer->out_of_memory |= !vector_push(&writer->string_offsets, writer->string_bytes.bytes.count);
        buffer_add(&writer->string_bytes, text);
        buffer_add_byte(&writer->string_bytes, 0);
    }
    return string < writer->string_offsets.count ? writer->string_offsets.items[string] : 0;
}

uint32_t gsym_add_text(struct gsym_writer *writer, const char *text)
{
    uint32_t offset = text ? index_map_get(&writer->by_pointer, (uintptr_t)text, POINTER_TO_TEXT) : 0;
    if (offset == NO_INDEX) {
        offset = gsym_add_bytes(writer, bytes_of_string(text));
        writer->out_of_memory |=
            !index_map_put(&writer->by_pointer, (uintptr_t)text, POINTER_TO_TEXT, offset);
    }
    return offset;
}

static uint32_t add_path(struct gsym_writer *writer, const char *path)
{
    const char *slash = strrchr(path, '/');
    bool has_folder = slash && slash != path;
    uint32_t folder = has_folder ? gsym_add_bytes(writer, bytes_of(path, (size_t)(slash - path))) : 0;
    uint64_t key = pair_key(folder, gsym_add_bytes(writer, bytes_of_string(has_folder ? slash + 1 : path)));
    uint32_t index = index_map_intern(&writer->file_by_string, key, 0, &writer->files, key);
    writer->out_of_memory |= index == NO_INDEX;
    return index + 1;
}

uint32_t gsym_add_file(struct gsym_writer *writer, const char *path)
{
    uint32_t file = path ? index_map_get(&writer->by_pointer, (uintptr_t)path, POINTER_TO_PATH) : 0;
    if (file == NO_INDEX) {
        file = add_path(writer, path);
        writer->out_of_memory |= !index_map_put(&writer->by_pointer, (uintptr_t)path, POINTER_TO_PATH, file);
    }
    return file;
}

void gsym_forget_texts(struct gsym_writer *writer)
{
    index_map_free(&writer->by_pointer);
}

struct offsets {
    uint64_t strings;
    uint64_t entries;
    uint64_t details;
    uint64_t tail;
};

static void add_u64(struct buffer *out, uint64_t value)
{
    buffer_add(out, bytes_of(&value, sizeof value));
}

/* All that comes before the strings. Addresses are always 4 bytes, which MOST_INDEXED_CODE allows. */
static void make_head(const struct gsym_writer *writer, struct offsets offsets, struct buffer *out)
{
    const struct gsym_listing *listings = writer->listings.items;
    uint64_t base = writer->listings.count ? listings->address : 0;
    uint8_t id[GSYM_UUID_SIZE] = {0};
    uint8_t id_size = MIN(writer->build_id.size, sizeof id);
    memcpy(id, writer->build_id.data, id_size);
    buffer_add_u32(out, GSYM_MAGIC);
    buffer_add(out, bytes_of(&(uint16_t){GSYM_VERSION}, sizeof(uint16_t)));
    buffer_add_byte(out, sizeof(uint32_t));
    buffer_add_byte(out, id_size);
    add_u64(out, base);
    buffer_add_u32(out, writer->listings.count);
    buffer_add_u32(out, (uint32_t)offsets.strings);
    buffer_add_u32(out, writer->string_bytes.bytes.count);
    buffer_add(out, bytes_of(id, sizeof id));
    for (uint32_t i = 0; i < writer->listings.count; i++)
        buffer_add_u32(out, (uint32_t)(listings[i].address - base));
    for (uint32_t i = 0; i < writer->listings.count; i++)
        buffer_add_u32(out, (uint32_t)(offsets.entries + listings[i].entry));
    buffer_add_u32(out, writer->files.count + 1);
    add_u64(out, 0);
    for (uint32_t i = 0; i < writer->files.count; i++) {
        buffer_add_u32(out, (uint32_t)(writer->files.items[i] >> 32));
        buffer_add_u32(out, (uint32_t)writer->files.items[i]);
    }
}

/* All that comes after the details, up to the checksum. */
static void make_tail(const struct gsym_writer *writer, struct offsets offsets, struct buffer *out)
{
    for (uint32_t i = 0; i < writer->listings.count; i++) {
        if (writer->listings.items[i].details == NO_INDEX)
            continue;
        buffer_add_u32(out, i);
        buffer_add_u32(out, (uint32_t)(offsets.details + writer->listings.items[i].details));
    }
    uint32_t table_size = out->bytes.count;
    buffer_add(out, bytes_of(writer->regions.items, writer->regions.count * sizeof(struct gsym_region)));
    add_u64(out, writer->notes.image_base);
    for (int i = 0; i < GSYM_ANCHOR_COUNT; i++)
        add_u64(out, writer->notes.anchors[i]);
    add_u64(out, writer->notes.fingerprint);
    buffer_add_u32(out, (uint32_t)offsets.tail);
    buffer_add_u32(out, table_size / sizeof(uint64_t));
    buffer_add_u32(out, (uint32_t)offsets.tail + table_size);
    buffer_add_u32(out, writer->regions.count);
    buffer_add_u32(out, writer->notes.flags);
    buffer_add_u32(out, 0);
    buffer_add_u32(out, NOTES_VERSION);
}

static int write_parts(const struct buffer *const *parts, size_t count, struct sink *out, struct error *err)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += parts[i]->bytes.count;
        if (parts[i]->out_of_memory)
            return error_memory(err);
    }
    if (size > UINT32_MAX)
        return error_limit(err, "the index would pass 4 GiB, which GSYM cannot hold");
    uint32_t checksum = 0;
    for (size_t i = 0; i < count; i++) {
        checksum = libdeflate_crc32(checksum, buffer_bytes(parts[i]).data, parts[i]->bytes.count);
        sink_write(out, buffer_bytes(parts[i]));
    }
    sink_write(out, bytes_of(&checksum, sizeof checksum));
    sink_text(out, NOTES_MAGIC);
    return 0;
}

int gsym_write(struct gsym_writer *writer, struct sink *out, struct error *err)
{
    gsym_end_entry(writer);
    gsym_add_bytes(writer, bytes_of("", 0));
    struct buffer *strings = &writer->string_bytes;
    buffer_add(strings, bytes_of("\0\0\0", -strings->bytes.count % sizeof(uint32_t)));
    if (writer->out_of_memory || writer->strings.out_of_memory)
        return error_memory(err);
    struct offsets offsets = {.strings = GSYM_HEADER_SIZE + sizeof(uint32_t) +
                                         ((uint64_t)writer->listings.count + writer->files.count + 1) *
                                             sizeof(uint64_t)};
    offsets.entries = offsets.strings + strings->bytes.count;
    offsets.details = offsets.entries + writer->entries.bytes.count;
    offsets.tail = offsets.details + writer->details.bytes.count;
    struct buffer head = {0};
    struct buffer tail = {0};
    make_head(writer, offsets, &head);
    make_tail(writer, offsets, &tail);
    const struct buffer *const parts[] = {&head, strings, &writer->entries, &writer->details, &tail};
    int status = write_parts(parts, COUNT_OF(parts), out, err);
    vector_free(&head.bytes);
    vector_free(&tail.bytes);
    return status;
}

void gsym_writer_free(struct gsym_writer *writer)
{
    gsym_draft_free(&writer->draft);
    vector_free(&writer->regions);
    string_table_free(&writer->strings);
    vector_free(&writer->string_offsets);
    vector_free(&writer->string_bytes.bytes);
    vector_free(&writer->files);
    index_map_free(&writer->file_by_string);
    index_map_free(&writer->by_pointer);
    vector_free(&writer->listings);
    vector_free(&writer->entries.bytes);
    vector_free(&writer->details.bytes);
}
