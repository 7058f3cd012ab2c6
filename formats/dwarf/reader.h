/* One thread's way into a file's units: it opens them, and follows attributes to texts and other entries. */
#pragma once

#include "formats/dwarf/entry.h"

/* Set the first two fields of a zeroed reader to start. It must not be moved once it is used. */
struct dwarf_reader {
    const struct dwarf_file *file;
    struct dwarf_reader *supplement; /* of the dwz file, or NULL */
    struct dwarf_unit **units;       /* by row, as they are opened */
    struct abbreviation_store store; /* whose arena and `out_of_memory` serve the units too */
    uint64_t list_bytes_read;        /* for dwarf_add_extent */
};

/* What a unit's own entry says. */
struct unit_root {
    struct entry entry;
    struct address_bases bases;
    struct code_extent extent;
    struct dwarf_value lines; /* an offset in .debug_line */
    const char *folder;
    const char *split_name; /* of its .dwo file, if it is a skeleton */
    uint64_t split_id;
    uint64_t split_ranges;
    bool is_damaged; /* one of these could not be followed */
};

/* False if the entry cannot be read. */
bool dwarf_reader_root(struct dwarf_reader *reader, const struct unit_header *header, struct unit_root *root);

/* The entry at an offset in .debug_info. False if none can be read there. */
bool dwarf_reader_entry(struct dwarf_reader *reader, uint64_t offset, struct entry *entry);

/* Follows a reference that an entry of `unit` has. False if it leads to no entry. */
bool dwarf_follow(struct dwarf_unit *unit, struct dwarf_value reference, struct entry *target);

/* NULL if the value is absent or cannot be followed. The text lasts as long as the sections. */
const char *dwarf_text(const struct dwarf_unit *unit, struct dwarf_value value);

/* The bases for the entries in a skeleton's .dwo file. */
struct address_bases dwarf_split_bases(const struct unit_root *skeleton, const struct dwarf_sections *split);

void dwarf_reader_free(struct dwarf_reader *reader);
