/* An opened program or library. Its addresses count from its image base, the start of its first segment.
 * One thread uses a binary at a time. */
#pragma once

#include "formats/elf/elf_file.h"
#include "libsym/native/symbol_table.h"
#include "libsym/unwind/rule.h"

struct binary {
    struct elf_file elf;
    struct elf_file debug; /* a separate file with its symbols, or closed */
    struct eh_frame *unwind_table;
    bool has_read_unwind_table;
    symbol_table symbols;
    bool has_read_symbols;
};

/* The address of the code at `file_offset`. False if the file has none there. */
bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address);

/* NULL if it has none. */
const struct eh_frame *binary_unwind_table(struct binary *binary);

/* NULL if the binary has no rule there. */
const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena);

/* Reads the symbols on the first call. NULL when memory runs out. */
const symbol_table *binary_symbols(struct binary *binary);

void binary_close(struct binary *binary);
