/* One thread's way into a binary's DWARF, with the names and paths that it has read. */
#pragma once

#include "formats/dwarf/files.h"
#include "formats/dwarf/reader.h"
#include "formats/elf/elf_file.h"
#include "libsym/native/sources.h"

/* What all threads share, and none changes. */
struct source_files {
    struct dwarf_file program;
    struct dwarf_file supplement;
    struct elf_file package_file; /* the .dwp, or closed */
    struct dwarf_sections package;
    char *path; /* may be NULL */
};

/* It must not be moved while it is open. */
struct source_reader {
    const struct source_files *files;
    struct dwarf_reader program;
    struct dwarf_reader supplement;
    struct arena arena; /* what it holds lasts as long as the sources, and other threads may come to use it */
    VECTOR(struct source_frame) functions;
    struct index_map function_of_entry;
    bool has_lost_text; /* a name or a path could not be read; whoever tells of it clears this */
    bool out_of_memory; /* stays set */
};

void source_reader_open(struct source_reader *reader, const struct source_files *files);

bool source_reader_ran_out(const struct source_reader *reader);

/* NULL if `table` has no such file. */
const char *source_reader_path(struct source_reader *reader, struct file_table *table, uint64_t index);

/* Names the function that an entry of `unit` is an instance of, and says where it is declared. */
struct source_frame source_reader_function(struct source_reader *reader, struct dwarf_unit *unit,
                                           const struct entry_attributes *attributes);

void source_reader_close(struct source_reader *reader);
