/* Opens units on first use, and resolves the forms that point elsewhere. */
#include "formats/dwarf/reader.h"

enum {
    /* What follows the length in the header of a table. */
    STRING_TABLE_FIELDS = 4,
    LIST_TABLE_FIELDS = 8,
};

/* Where the first table of a section starts, for a unit that does not say which is its own. */
static uint64_t first_table(struct dwarf_encoding encoding, unsigned fields_size)
{
    unsigned length_size =
        sizeof(uint32_t) + (encoding.offset_size == sizeof(uint64_t) ? sizeof(uint64_t) : 0);
    return encoding.version < 5 ? 0 : length_size + fields_size;
}

static void find_string_table(struct dwarf_unit *unit)
{
    struct entry root;
    struct entry_attributes attributes;
    unit->string_table = first_table(unit->header->encoding, STRING_TABLE_FIELDS);
    if (entry_at(unit, unit->header->root, &root) && entry_read_attributes(&root, &attributes) &&
        attributes.forms[ATTRIBUTE_STRING_TABLE])
        unit->string_table = attributes.numbers[ATTRIBUTE_STRING_TABLE];
}

static struct dwarf_unit *new_unit(struct dwarf_reader *reader, const struct unit_header *header)
{
    const struct dwarf_sections *sections = &reader->file->sections;
    struct abbreviation_table *table =
        abbreviation_table_open(&reader->store, sections, header->abbreviations, header->encoding);
    struct dwarf_unit *unit = table ? arena_allocate(&reader->store.arena, sizeof *unit) : NULL;
    if (!unit)
        return NULL;
    struct cursor entries =
        cursor_over(bytes_slice(sections->of[DEBUG_INFO], 0, header->end), sections->swapped);
    *unit =
        (struct dwarf_unit){.reader = reader, .header = header, .entries = entries, .abbreviations = table};
    find_string_table(unit);
    return unit;
}

static struct dwarf_unit *open_unit(struct dwarf_reader *reader, uint32_t row)
{
    if (!reader->units)
        reader->units = calloc(reader->file->units.count, sizeof(struct dwarf_unit *));
    if (reader->units && !reader->units[row])
        reader->units[row] = new_unit(reader, &reader->file->units.items[row]);
    struct dwarf_unit *unit = reader->units ? reader->units[row] : NULL;
    reader->store.out_of_memory |= !unit;
    return unit;
}

bool dwarf_reader_entry(struct dwarf_reader *reader, uint64_t offset, struct entry *entry)
{
    uint32_t row = dwarf_file_find_unit(reader->file, offset);
    struct dwarf_unit *unit = row == NO_INDEX ? NULL : open_unit(reader, row);
    return unit && entry_at(unit, offset, entry);
}

bool dwarf_follow(struct dwarf_unit *unit, struct dwarf_value reference, struct entry *target)
{
    switch (reference.form) {
    case DW_FORM_ref_addr:
        return dwarf_reader_entry(unit->reader, reference.number, target);
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
        return unit->reader->supplement &&
               dwarf_reader_entry(unit->reader->supplement, reference.number, target);
    default:
        return is_local_reference(reference.form) &&
               entry_at(unit, unit->header->offset + reference.number, target);
    }
}

static const char *indexed_text(const struct dwarf_unit *unit, uint64_t index)
{
    const struct dwarf_sections *sections = &unit->reader->file->sections;
    struct cursor in = dwarf_cursor(sections, DEBUG_STR_OFFSETS, unit->string_table);
    cursor_array(&in, index, unit->header->encoding.offset_size);
    uint64_t offset = dwarf_read_sized(&in, unit->header->encoding.offset_size);
    return cursor_overran(&in) ? NULL : dwarf_string(sections, DEBUG_STR, offset);
}

const char *dwarf_text(const struct dwarf_unit *unit, struct dwarf_value value)
{
    const struct dwarf_reader *reader = unit->reader;
    switch (value.form) {
    case DW_FORM_string:
        return (const char *)unit->entries.start + value.number;
    case DW_FORM_strp:
        return dwarf_string(&reader->file->sections, DEBUG_STR, value.number);
    case DW_FORM_line_strp:
        return dwarf_string(&reader->file->sections, DEBUG_LINE_STR, value.number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return reader->supplement ? dwarf_string(&reader->supplement->file->sections, DEBUG_STR, value.number)
                                  : NULL;
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        return indexed_text(unit, value.number);
    default:
        return NULL;
    }
}

static const char *root_text(struct unit_root *root, struct dwarf_value value)
{
    const char *text = dwarf_text(root->entry.unit, value);
    root->is_damaged |= value.form && !text;
    return text;
}

bool dwarf_reader_root(struct dwarf_reader *reader, const struct unit_header *header, struct unit_root *root)
{
    struct entry entry;
    struct entry_attributes attributes;
    if (!dwarf_reader_entry(reader, header->root, &entry) || !entry_read_attributes(&entry, &attributes))
        return false;
    *root = (struct unit_root){
        .entry = entry,
        .bases = {.program = &reader->file->sections,
                  .entries = &reader->file->sections,
                  .encoding = header->encoding,
                  .address_table = attribute_value(&attributes, ATTRIBUTE_ADDRESS_TABLE).number,
                  .list_table = attribute_value(&attributes, ATTRIBUTE_LIST_TABLE).number},
        .extent = attribute_extent(&attributes),
        .lines = attribute_value(&attributes, ATTRIBUTE_LINES),
        .split_id =
            header->split_id ? header->split_id : attribute_value(&attributes, ATTRIBUTE_SPLIT_ID).number,
        .split_ranges = attribute_value(&attributes, ATTRIBUTE_SPLIT_RANGES).number,
    };
    root->is_damaged = !dwarf_address(&root->bases, root->extent.low, &root->bases.address);
    root->folder = root_text(root, attribute_value(&attributes, ATTRIBUTE_FOLDER));
    root->split_name = root_text(root, attribute_value(&attributes, ATTRIBUTE_SPLIT_NAME));
    return true;
}

struct address_bases dwarf_split_bases(const struct unit_root *skeleton, const struct dwarf_sections *split)
{
    struct address_bases bases = skeleton->bases;
    bases.entries = split;
    bases.split_ranges = skeleton->split_ranges;
    bases.list_table = first_table(bases.encoding, LIST_TABLE_FIELDS);
    return bases;
}

void dwarf_reader_free(struct dwarf_reader *reader)
{
    free(reader->units);
    abbreviation_store_free(&reader->store);
    *reader = (struct dwarf_reader){0};
}
