/* Finds a GSYM file's tables, and an entry by its address. */
#include <libdeflate.h>
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/ehframe/encoding.h"
#include "formats/gsym/layout.h"

enum {
    FILE_ROW_SIZE = 8,
    DETAIL_ROW_SIZE = 8,
    REGION_SIZE = 24,
};

const char *const gsym_anchor_names[GSYM_ANCHOR_COUNT] = {"_text", "_stext"};

static uint32_t magic_of(struct bytes start)
{
    struct cursor in = cursor_over(start, false);
    return cursor_u32(&in);
}

/* The version is small, which tells the header from a line of text that starts alike. */
bool gsym_is_index(struct bytes start)
{
    bool has_magic = magic_of(start) == GSYM_MAGIC || magic_of(start) == __builtin_bswap32(GSYM_MAGIC);
    return has_magic && memchr(start.data, '\0', MIN(start.size, sizeof(uint32_t) + sizeof(uint16_t)));
}

static struct cursor cursor_at(const struct gsym *gsym, struct bytes table, uint64_t offset)
{
    return cursor_over(bytes_from(table, offset), gsym->swapped);
}

static struct bytes take_table(struct cursor *in, uint64_t count, size_t row_size, size_t alignment)
{
    cursor_skip(in, -cursor_offset(in) % alignment);
    return cursor_array(in, count, row_size);
}

static struct bytes take_list(const struct gsym *gsym, struct cursor *in, size_t row_size, bool *is_whole)
{
    uint64_t offset = cursor_u32(in);
    uint64_t size = cursor_u32(in) * (uint64_t)row_size;
    struct bytes list = bytes_slice(gsym->whole, offset, size);
    *is_whole &= list.size == size;
    return list;
}

/* Notes of a later version are passed over, as LLVM passes over these. */
static bool read_notes(struct gsym *gsym)
{
    if (gsym->whole.size < GSYM_HEADER_SIZE + NOTES_SIZE || !bytes_end_with(gsym->whole, NOTES_MAGIC))
        return true;
    struct cursor in = cursor_at(gsym, gsym->whole, gsym->whole.size - NOTES_SIZE);
    struct gsym_notes notes = {.image_base = cursor_u64(&in)};
    for (int i = 0; i < GSYM_ANCHOR_COUNT; i++)
        notes.anchors[i] = cursor_u64(&in);
    notes.fingerprint = cursor_u64(&in);
    bool is_whole = true;
    struct bytes detail_table = take_list(gsym, &in, DETAIL_ROW_SIZE, &is_whole);
    struct bytes regions = take_list(gsym, &in, REGION_SIZE, &is_whole);
    notes.flags = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint32_t));
    if (cursor_u32(&in) != NOTES_VERSION)
        return true;
    gsym->has_notes = true;
    gsym->notes = notes;
    gsym->detail_table = detail_table;
    gsym->regions = regions;
    return is_whole;
}

int gsym_open(struct gsym *gsym, struct bytes contents, struct error *err)
{
    if (!gsym_is_index(contents))
        return error_set(err, "is not a GSYM file");
    *gsym = (struct gsym){contents, .swapped = magic_of(contents) != GSYM_MAGIC};
    struct cursor in = cursor_over(contents, gsym->swapped);
    cursor_skip(&in, sizeof(uint32_t));
    uint16_t version = cursor_u16(&in);
    gsym->offset_size = cursor_u8(&in);
    uint8_t id_size = cursor_u8(&in);
    gsym->base_address = cursor_u64(&in);
    gsym->count = cursor_u32(&in);
    bool is_whole = true;
    gsym->strings = take_list(gsym, &in, 1, &is_whole);
    gsym->build_id = build_id_of(bytes_slice(cursor_bytes(&in, GSYM_UUID_SIZE), 0, id_size));
    if (version != GSYM_VERSION)
        return error_limit(err, "is GSYM version %u, and only version %d is read", version, GSYM_VERSION);
    if (!cursor_overran(&in) &&
        (!gsym->offset_size || !powerof2(gsym->offset_size) || gsym->offset_size > sizeof(uint64_t)))
        return error_set(err, "the GSYM header is damaged");
    if (!cursor_overran(&in)) {
        gsym->addresses = take_table(&in, gsym->count, gsym->offset_size, gsym->offset_size);
        gsym->entry_offsets = take_table(&in, gsym->count, sizeof(uint32_t), sizeof(uint32_t));
        gsym->files = cursor_array(&in, cursor_u32(&in), FILE_ROW_SIZE);
    }
    struct gsym_entry last;
    if (cursor_overran(&in) || !is_whole || !read_notes(gsym) ||
        (gsym->count && !gsym_read_entry(gsym, gsym->count - 1, &last)))
        return error_set(err, "is a GSYM file that is cut short or damaged");
    const uint8_t *end = gsym->strings.size ? memrchr(gsym->strings.data, '\0', gsym->strings.size) : NULL;
    gsym->strings.size = end ? (size_t)(end - gsym->strings.data) + 1 : 0;
    return 0;
}

bool gsym_is_intact(const struct gsym *gsym)
{
    if (!gsym->has_notes || gsym->whole.size < NOTES_SIZE)
        return false;
    size_t size = gsym->whole.size - NOTES_CHECKSUM_FROM_END;
    struct cursor in = cursor_at(gsym, gsym->whole, size);
    return cursor_u32(&in) == libdeflate_crc32(0, gsym->whole.data, size);
}

static uint64_t offset_of(const struct gsym *gsym, uint32_t entry)
{
    struct cursor in = cursor_at(gsym, gsym->addresses, (uint64_t)entry * gsym->offset_size);
    switch (gsym->offset_size) {
    case sizeof(uint8_t):
        return cursor_u8(&in);
    case sizeof(uint16_t):
        return cursor_u16(&in);
    case sizeof(uint32_t):
        return cursor_u32(&in);
    default:
        return cursor_u64(&in);
    }
}

uint64_t gsym_entry_start(const struct gsym *gsym, uint32_t entry)
{
    return gsym->base_address + offset_of(gsym, entry);
}

static struct cursor head_of(const struct gsym *gsym, uint32_t entry)
{
    struct cursor place = cursor_at(gsym, gsym->entry_offsets, (uint64_t)entry * sizeof(uint32_t));
    return cursor_at(gsym, gsym->whole, cursor_u32(&place));
}

/* LLVM stretches a symbol without a size up to the next. Here it covers its own address alone. */
uint64_t gsym_entry_end(const struct gsym *gsym, uint32_t entry)
{
    struct cursor in = head_of(gsym, entry);
    uint32_t size = cursor_u32(&in);
    return gsym_entry_start(gsym, entry) + MAX(size, 1);
}

/* Of several entries that start at one address, LLVM puts the best first. */
uint64_t gsym_entry_holds_until(const struct gsym *gsym, uint32_t entry)
{
    uint64_t end = gsym_entry_end(gsym, entry);
    return entry + 1 < gsym->count ? MIN(end, gsym_entry_start(gsym, entry + 1)) : end;
}

uint32_t gsym_find(const struct gsym *gsym, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = address < gsym->base_address ? 0 : gsym->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (offset_of(gsym, middle) <= address - gsym->base_address)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t found = NO_INDEX;
    for (uint32_t entry = low; entry-- > 0 && low - entry <= MOST_GSYM_ALIASES;) {
        if (entry + 1 < low && offset_of(gsym, entry) != offset_of(gsym, entry + 1))
            break;
        found = address < gsym_entry_end(gsym, entry) ? entry : found;
    }
    return found;
}

/* The table has the entries that have details, in order. */
static struct cursor details_of(const struct gsym *gsym, uint32_t entry)
{
    size_t high = MIN(gsym->detail_table.size / DETAIL_ROW_SIZE, (size_t)entry + 1);
    for (size_t low = 0, middle = high - 1; low < high; middle = low + (high - low) / 2) {
        struct cursor row = cursor_at(gsym, gsym->detail_table, middle * DETAIL_ROW_SIZE);
        uint32_t listed = cursor_u32(&row);
        if (listed == entry)
            return cursor_at(gsym, gsym->whole, cursor_u32(&row));
        if (listed < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return cursor_over(bytes_of("", 0), false);
}

bool gsym_read_entry(const struct gsym *gsym, uint32_t index, struct gsym_entry *entry)
{
    *entry = (struct gsym_entry){.start = gsym_entry_start(gsym, index),
                                 .parts = head_of(gsym, index),
                                 .details = details_of(gsym, index),
                                 .flags = DETAIL_HAS_NAME};
    entry->size = cursor_u32(&entry->parts);
    entry->name = cursor_u32(&entry->parts);
    entry->symbol = (struct gsym_symbol){entry->start, MAX(entry->size, 1), .name = bytes_of("", 0)};
    if (cursor_left(&entry->details)) {
        entry->flags = (unsigned)eh_read_unsigned(&entry->details);
        entry->symbol.address = entry->start + eh_read_signed(&entry->details);
        entry->symbol.size = eh_read_unsigned(&entry->details);
        entry->symbol.file = gsym_text(gsym, eh_read_unsigned(&entry->details));
    }
    return !cursor_overran(&entry->parts) && !cursor_overran(&entry->details);
}

struct gsym_symbol gsym_symbol_of(const struct gsym *gsym, uint32_t index)
{
    struct gsym_entry entry;
    if (!gsym_read_entry(gsym, index, &entry))
        return (struct gsym_symbol){0};
    const char *name = entry.flags & DETAIL_HAS_NAME ? gsym_text(gsym, entry.name) : NULL;
    entry.symbol.name = bytes_of_string(name ? name : "");
    return entry.symbol;
}

bool gsym_region_at(const struct gsym *gsym, uint32_t index, struct gsym_region *region)
{
    struct cursor in = cursor_at(gsym, gsym->regions, (uint64_t)index * REGION_SIZE);
    region->file_offset = cursor_u64(&in);
    region->address = cursor_u64(&in);
    region->size = cursor_u64(&in);
    return !cursor_overran(&in);
}
