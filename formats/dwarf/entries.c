/* Reads entries with libdw. Addresses and offsets are taken raw, since libdw would follow them into sections
 * that it was not given, and from a split unit to its skeleton. */
#include "formats/dwarf/entries.h"

enum {
    GNU_DISCRIMINATOR = 0x2136, /* an attribute that libdw has no name for */
};

/* libdw stopped on the zero that ends a list of children. Each zero closes one level. */
static bool leave_children(struct entry_walk *walk, const uint8_t *zero)
{
    struct cursor in = cursor_over(bytes_from(walk->section, (uint64_t)(zero - walk->section.data)), false);
    while (walk->depth && cursor_left(&in) && cursor_u8(&in) == 0)
        walk->depth--;
    if (!walk->depth || !cursor_left(&in))
        return false;
    walk->entry = (Dwarf_Die){.addr = (void *)(in.at - 1), .cu = walk->entry.cu};
    return true;
}

bool entry_walk_next(struct entry_walk *walk, bool enters)
{
    Dwarf_Die next;
    if (enters && dwarf_child(&walk->entry, &next) == 0) {
        walk->entry = next;
        walk->depth++;
        return true;
    }
    if (walk->depth == 0)
        return false;
    int result = dwarf_siblingof(&walk->entry, &next);
    if (result == 0)
        walk->entry = next;
    walk->is_damaged = result < 0;
    return result == 0 || (result == 1 && next.addr && leave_children(walk, next.addr));
}

static Dwarf_Attribute *place_of(struct entry_attributes *attributes, unsigned code)
{
    switch (code) {
    case DW_AT_low_pc:
        return &attributes->low_pc;
    case DW_AT_high_pc:
        return &attributes->high_pc;
    case DW_AT_ranges:
        return &attributes->ranges;
    case DW_AT_name:
        return &attributes->name;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return &attributes->linkage_name;
    case DW_AT_abstract_origin:
    case DW_AT_specification:
        return &attributes->origin;
    case DW_AT_decl_file:
        return &attributes->decl_file;
    case DW_AT_decl_line:
        return &attributes->decl_line;
    case DW_AT_call_file:
        return &attributes->call_file;
    case DW_AT_call_line:
        return &attributes->call_line;
    case DW_AT_call_column:
        return &attributes->call_column;
    case GNU_DISCRIMINATOR:
        return &attributes->discriminator;
    default:
        return NULL;
    }
}

static int keep_attribute(Dwarf_Attribute *attribute, void *attributes)
{
    Dwarf_Attribute *place = place_of(attributes, attribute->code);
    if (place)
        *place = *attribute;
    return DWARF_CB_OK;
}

void entry_read_attributes(Dwarf_Die *entry, struct entry_attributes *attributes)
{
    *attributes = (struct entry_attributes){0};
    dwarf_getattrs(entry, keep_attribute, attributes, 0);
}

static struct cursor value_cursor(const Dwarf_Attribute *attribute, const struct debug_sections *sections)
{
    return debug_cursor(sections, DEBUG_INFO,
                        (uintptr_t)attribute->valp - (uintptr_t)sections->of[DEBUG_INFO].data);
}

static struct debug_value raw_value(Dwarf_Attribute *attribute, const struct address_bases *bases)
{
    if (!attribute || !attribute->code)
        return (struct debug_value){0};
    if (attribute->form == DW_FORM_implicit_const)
        return (struct debug_value){attribute->form, attribute_constant(attribute)};
    struct cursor in = value_cursor(attribute, bases->entries);
    uint64_t number = debug_read_form(&in, attribute->form, bases->encoding);
    return cursor_overran(&in) ? (struct debug_value){0} : (struct debug_value){attribute->form, number};
}

struct code_extent entry_extent(Dwarf_Die *entry, const struct address_bases *bases)
{
    struct entry_attributes attributes;
    entry_read_attributes(entry, &attributes);
    return (struct code_extent){raw_value(&attributes.low_pc, bases), raw_value(&attributes.high_pc, bases),
                                raw_value(&attributes.ranges, bases)};
}

uint32_t attribute_constant(Dwarf_Attribute *attribute)
{
    Dwarf_Word value;
    return attribute->code && dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : 0;
}

const char *attribute_text(Dwarf_Attribute *attribute, const struct debug_sections *sections)
{
    if (!attribute || !attribute->code)
        return NULL;
    if (attribute->form != DW_FORM_string)
        return dwarf_formstring(attribute);
    struct cursor in = value_cursor(attribute, sections);
    struct bytes text = cursor_string(&in);
    return cursor_overran(&in) ? NULL : (const char *)text.data;
}

/* Split DWARF 4 has GNU's codes for what DWARF 5 made standard. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *entry, unsigned code, unsigned gnu_code,
                                         Dwarf_Attribute *found)
{
    return dwarf_attr(entry, code, found) ? found : dwarf_attr(entry, gnu_code, found);
}

bool unit_root_read(struct unit_root *root, Dwarf_Die *entry, const struct debug_sections *sections)
{
    *root = (struct unit_root){.bases = {.program = sections, .entries = sections}};
    struct address_bases *bases = &root->bases;
    if (dwarf_cu_info(entry->cu, &bases->encoding.version, NULL, NULL, NULL, &root->split_id,
                      &bases->encoding.address_size, &bases->encoding.offset_size) ||
        dwarf_tag(entry) == DW_TAG_invalid)
        return false;
    Dwarf_Attribute found;
    bases->address_table =
        raw_value(either_attribute(entry, DW_AT_addr_base, DW_AT_GNU_addr_base, &found), bases).number;
    bases->list_table = raw_value(dwarf_attr(entry, DW_AT_rnglists_base, &found), bases).number;
    root->extent = entry_extent(entry, bases);
    bases->address = debug_address(bases, root->extent.low);
    root->lines = raw_value(dwarf_attr(entry, DW_AT_stmt_list, &found), bases);
    root->folder = attribute_text(dwarf_attr(entry, DW_AT_comp_dir, &found), sections);
    root->split_name =
        attribute_text(either_attribute(entry, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &found), sections);
    root->split_ranges = raw_value(dwarf_attr(entry, DW_AT_GNU_ranges_base, &found), bases).number;
    return true;
}

struct address_bases split_unit_bases(const struct unit_root *skeleton, const struct debug_sections *split)
{
    enum {
        LIST_HEADER_SIZE = 12,
        WIDE_LIST_HEADER_SIZE = 20
    };
    struct address_bases bases = skeleton->bases;
    bases.entries = split;
    bases.split_ranges = skeleton->split_ranges;
    bases.list_table =
        bases.encoding.offset_size == sizeof(uint64_t) ? WIDE_LIST_HEADER_SIZE : LIST_HEADER_SIZE;
    return bases;
}
