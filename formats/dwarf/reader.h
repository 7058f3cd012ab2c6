/* One thread's way into a file's units: it opens them, and follows attributes to texts and other entries. */
#pragma once

#include "formats/dwarf/entries.h"

/* Set the first two fields of a zeroed reader to start. It must not be moved once it is used. */
struct debug_reader {
    const struct debug_file *file;
    struct debug_reader *supplement; /* of the dwz file, or NULL */
    struct debug_unit **units;       /* by row, as they are opened */
    struct abbreviation_store abbreviations;
    struct arena arena;
    uint64_t list_bytes_read; /* for debug_add_extent */
    bool out_of_memory;
};

/* What a unit's own entry says. */
struct unit_root {
    struct entry entry;
    struct address_bases bases;
    struct code_extent extent;
    struct debug_value lines; /* an offset in .debug_line */
    const char *folder;
    const char *split_name; /* of its .dwo file, if it is a skeleton */
    uint64_t split_id;
    uint64_t split_ranges;
    bool is_damaged; /* one of these could not be followed */
};

/* False if the entry cannot be read. */
bool debug_reader_root(struct debug_reader *reader, const struct unit_header *header, struct unit_root *root);

/* The entry at an offset in .debug_info. False if none can be read there. */
bool debug_reader_entry(struct debug_reader *reader, uint64_t offset, struct entry *entry);

/* Follows a reference that an entry of `unit` has. False if it leads to no entry. */
bool debug_follow(struct debug_unit *unit, struct debug_value reference, struct entry *target);

/* NULL if the value is absent or cannot be followed. The text lasts as long as the sections. */
const char *debug_text(const struct debug_unit *unit, struct debug_value value);

/* The bases for the entries in a skeleton's .dwo file. */
struct address_bases debug_split_bases(const struct unit_root *skeleton, const struct debug_sections *split);

/* Whether anything failed for lack of memory, and not for damage. */
bool debug_reader_ran_out(const struct debug_reader *reader);

void debug_reader_free(struct debug_reader *reader);
