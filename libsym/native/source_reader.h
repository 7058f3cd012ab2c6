/* One thread's way into a binary's DWARF: its libdw handles, and the names and paths that it has read. */
#pragma once

#include "formats/base/index_map.h"
#include "formats/dwarf/entries.h"
#include "formats/dwarf/files.h"
#include "libsym/native/sources.h"

/* What all threads share, and none changes. */
struct source_files {
    struct debug_sections program;
    struct debug_sections supplement;
    struct elf_file package_file; /* the .dwp, or closed */
    struct debug_sections package;
    char *path; /* may be NULL */
};

struct source_reader {
    const struct source_files *files;
    struct debug_handle program;
    struct debug_handle supplement;
    struct arena arena; /* what it holds lasts as long as the sources, and other threads may come to use it */
    VECTOR(struct file_table *) file_tables;
    struct index_map file_table_of_unit;
    VECTOR(struct source_frame) functions;
    struct index_map function_of_entry;
    bool out_of_memory; /* stays set */
};

/* The sections and the file table that a split unit's entries go with. */
struct split_view {
    const struct debug_sections *sections;
    struct file_table *files;
};

bool source_reader_open(struct source_reader *reader, const struct source_files *files);

/* The files of a unit that is not a split one. NULL if it has none. */
struct file_table *source_reader_files(struct source_reader *reader, Dwarf_CU *unit);

/* NULL if `table` is, or has no such file. */
const char *source_reader_path(struct source_reader *reader, struct file_table *table, uint32_t index);

/* Names the function that an entry, with its attributes, is an instance of, and says where it is declared.
 * `split` is NULL unless the entry is in a .dwo file. */
struct source_frame source_reader_function(struct source_reader *reader, Dwarf_Die entry,
                                           struct entry_attributes *attributes,
                                           const struct split_view *split);

void source_reader_close(struct source_reader *reader);
