/* What PT_DYNAMIC tells the loader. A file keeps this when its section headers are stripped. */
#pragma once

#include "formats/elf/elf_file.h"

/* A walk over the entries. */
struct elf_dynamic {
    struct cursor entries;
    struct bytes names;
    bool is_64_bit;
};

/* There are no entries if the file has no such segment. */
struct elf_dynamic elf_open_dynamic(const struct elf_file *file);

/* The name in the next entry with that tag, such as DT_NEEDED. NULL at the end, or if it is damaged. */
const char *elf_next_dynamic_name(struct elf_dynamic *dynamic, uint64_t tag);

/* Of the global offset table; 0 if it is not stated. */
uint64_t elf_offset_table_address(const struct elf_file *file);

/* Whether it is a program and not a library, position-independent or not. */
bool elf_is_program(const struct elf_file *file);

/* Fills the file's `loader_tables`. Tables that are damaged stay empty. False when memory runs out. */
bool elf_read_loader_tables(struct elf_file *file);
