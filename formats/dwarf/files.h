/* The source files that a line program's header lists. */
#pragma once

#include "formats/base/arena.h"
#include "formats/dwarf/sections.h"

struct listed_file {
    const char *name; /* NULL if it cannot be read */
    uint64_t folder;
    const char *path; /* NULL until it is asked for */
};

struct file_list {
    struct listed_file *items;
    uint64_t count;
};

/* A zeroed table is that of a unit without a line program. */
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
