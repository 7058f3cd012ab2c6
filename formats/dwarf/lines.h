/* A unit's line program, for DWARF 2 to 5. It is run once to leave marks, and again from a mark for each
 * look-up, so its rows are never stored. */
#pragma once

#include "formats/base/arena.h"
#include "formats/dwarf/numbers.h"
#include "formats/dwarf/range_table.h"
#include "formats/dwarf/sections.h"

struct line_header {
    const struct dwarf_sections *sections;
    struct dwarf_encoding encoding;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    struct bytes operand_counts;
    struct cursor tables; /* of folders and files */
    struct cursor program;
};

/* False if it is damaged, or of an unknown version. */
bool line_header_read(struct line_header *header, const struct dwarf_sections *sections, uint64_t offset);

struct line_row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

struct line_mark {
    struct line_row row;
    size_t next; /* the offset of the instruction after it */
};

/* A zeroed table is empty. */
struct line_table {
    struct line_header header;
    VECTOR(struct line_mark) marks;
    struct range_table ranges; /* from each mark to the next */
    bool is_damaged;
};

/* Keeps the sequences before any damage. False when memory runs out. */
bool line_table_read(struct line_table *table, const struct dwarf_sections *sections, uint64_t offset);

bool line_table_find(const struct line_table *table, uint64_t address, struct line_row *row);

/* Calls `visit` with the address of each row, and of each sequence's end. False as soon as that is. */
bool line_table_visit(const struct line_table *table, bool (*visit)(void *context, uint64_t address),
                      void *context);

void line_table_free(struct line_table *table);

struct listed_file {
    const char *name; /* NULL if it cannot be read */
    uint64_t folder;
    const char *path; /* NULL until it is asked for */
};

struct file_list {
    struct listed_file *items;
    uint64_t count;
};

/* The source files that a line program's header lists. A zeroed table is that of a unit without a line
 * program. */
struct file_table {
    bool is_read;
    uint8_t first_index;     /* of both lists: 1 before DWARF 5, where 0 stands for none */
    const char *unit_folder; /* where it was compiled, or NULL */
    struct file_list folders;
    struct file_list files;
};

/* A damaged table gives fewer files. These return false when memory runs out. */
bool file_table_read(struct file_table *table, const struct dwarf_sections *sections, uint64_t offset,
                     const char *unit_folder, struct arena *arena);

/* Joins the parts of a path as llvm-symbolizer does. The path is NULL if there is no such file. */
bool file_table_path(struct file_table *table, uint64_t index, struct arena *arena, const char **path);

/* Whether the table should list that file and its folder, and does not. */
bool file_table_has_lost(const struct file_table *table, uint64_t index);
