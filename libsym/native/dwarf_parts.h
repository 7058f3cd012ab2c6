/* The parts of the DWARF source: each thread's reader, split units, compilation units, and their index. */
#pragma once

#include "formats/dwarf/lines.h"
#include "formats/dwarf/parents.h"
#include "formats/dwarf/reader.h"
#include "libsym/native/binary.h"

/* The split units of a .dwp file, or those that were added to a file with code or skeletons. */
struct split_package {
    struct elf_file file; /* closed where the sections are in one of the binary's files */
    struct dwarf_sections sections;
    bool is_indexed;
    bool is_jumbled; /* it has several units and no index, and so is not read */
};

enum {
    SPLIT_HOMES = BINARY_DEBUG + 1, /* the binary and its debug file */
};

/* What all threads share, and none changes. */
struct source_files {
    struct dwarf_file program;
    struct dwarf_file supplement;
    struct split_package inside[SPLIT_HOMES];
    struct split_package beside[SPLIT_HOMES];
    const char *paths[SPLIT_HOMES]; /* .dwo files are looked for beside these; each may be NULL */
    bool wants_scopes;
};

/* One thread's way into a binary's DWARF, with the names and paths that it has read. It must not be moved
 * while it is open. */
struct source_reader {
    const struct source_files *files;
    struct dwarf_reader program;
    struct dwarf_reader supplement;
    struct arena arena; /* what it holds lasts as long as the sources, and other threads may come to use it */
    VECTOR(struct source_frame) functions;
    struct index_map function_of_entry;
    struct parent_index parents;
    bool has_lost_text; /* a name or a path could not be read; whoever tells of it clears this */
    bool out_of_memory; /* stays set */
};

void source_reader_open(struct source_reader *reader, const struct source_files *files);

bool source_reader_ran_out(const struct source_reader *reader);

/* NULL if `table` has no such file. */
const char *source_reader_path(struct source_reader *reader, struct file_table *table, uint64_t index);

/* Names the function that an entry of `unit` is an instance of, and says where it is declared. */
struct source_frame source_reader_function(struct source_reader *reader, const struct entry *entry,
                                           const struct entry_attributes *attributes);

/* What an entry says together with those that it is an instance or the definition of. */
struct declaration {
    struct source_frame frame; /* with the linkage name only */
    const char *plain_name;
    struct entry entry; /* the last of those entries, which lies in the scope that the source gives it */
};

struct declaration source_reader_declaration(struct source_reader *reader, const struct entry *entry);

/* If `unit` is C++, puts the function's scope before the plain name in its frame. */
void source_scopes_qualify(struct source_reader *reader, struct dwarf_unit *unit,
                           struct declaration *function);

void source_reader_close(struct source_reader *reader);

/* The entries that -gsplit-dwarf moved to a .dwo file or a .dwp package. A zeroed one is closed. It must not
 * be moved while it is open. */
struct split_unit {
    struct elf_file file; /* closed if it is in a package */
    struct dwarf_file entries;
    struct dwarf_reader reader;
    struct entry root;
};

/* Loads the split units inside the binary and its debug file, and PATH.dwp of each. False when memory runs
 * out. */
bool split_packages_open(struct source_files *files, const struct binary *binary, unsigned jobs);

void split_packages_close(struct source_files *files);

/* Whether the unit needs no other file than the binary and its debug file. */
bool split_unit_is_inside(const struct source_files *files, const struct unit_root *skeleton,
                          bool *out_of_memory);

/* Looks in the packages, beside the binary and its debug file, and where the unit was compiled. Only a unit
 * with the skeleton's id is taken. */
int split_unit_open(struct split_unit *split, const struct source_files *files,
                    const struct unit_root *skeleton, struct error *err);

void split_unit_close(struct split_unit *split);

/* A function, or one inlined call. */
struct source_scope {
    struct source_scope *caller; /* NULL in a function */
    uint64_t offset;             /* of its entry */
    /* The function, with the place in the caller that calls it. NULL until an address is found in it. */
    const struct source_frame *call;
};

struct source_place {
    const struct source_scope *scope; /* the innermost, or NULL */
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

/* What has been learnt about one compilation unit. One thread uses it at a time, with its own reader. */
struct source_unit;

/* NULL when memory runs out. */
struct source_unit *source_unit_open(struct source_reader *reader, const struct unit_header *header);

/* Reads only what the address needs. Running out of memory is noted in the reader. */
struct source_place source_unit_find(struct source_unit *unit, struct source_reader *reader,
                                     uint64_t address);

/* NULL if there was none so far. */
const char *source_unit_problem(const struct source_unit *unit);

/* Reads all of the unit, and adds each address at which source_unit_find may give something else. */
void source_unit_list_changes(struct source_unit *unit, struct source_reader *reader, change_list *changes);

/* Adds the starts and the ends of the ranges. False when memory runs out. */
bool source_unit_list_bounds(const struct range_table *table, change_list *changes);

void source_unit_close(struct source_unit *unit);

struct indexed_unit {
    bool has_code;            /* set by unit_index_list_changes */
    bool is_listed;           /* in .debug_aranges */
    struct source_unit *unit; /* NULL until an address falls in it */
};

/* Which compilation unit holds an address. A zeroed index is empty. */
struct unit_index {
    VECTOR(struct indexed_unit) units; /* in the rows of the file's units */
    struct range_table listed;
    struct range_table unlisted; /* from the units' own entries, which are read on the first miss */
    uint64_t line_bytes_read;
    bool has_read_unlisted;
    bool is_damaged;
};

/* Running out of memory is noted in the reader. */
void unit_index_read(struct unit_index *index, struct source_reader *reader);

/* A row of `units`, or NO_INDEX. */
uint32_t unit_index_find(struct unit_index *index, struct source_reader *reader, uint64_t address);

/* Closes the units too. */
void unit_index_free(struct unit_index *index);

/* Reads the ranges of every unit. */
bool unit_index_list_changes(struct unit_index *index, struct source_reader *reader, change_list *changes);
