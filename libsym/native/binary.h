/* An opened program or library, ELF or Mach-O, with its debug files. Its addresses count from its image base:
 * the start of its first segment, or of __TEXT. One thread uses a binary at a time. */
#pragma once

#include <sys/stat.h>

#include "formats/elf/elf_file.h"
#include "libsym/native/sources.h"
#include "libsym/native/symbol_table.h"
#include "libsym/unwind/rule.h"

/* A zeroed one is closed. It owns its paths, and holds no pointer into itself, so it may be moved. */
struct binary {
    char *path; /* NULL for one in memory */
    struct stat status;
    struct build_id build_id; /* or a Mach-O file's UUID */
    uint64_t base_address;

    /* One of these two is open. Where the binary itself is gone, its debug file stands in. */
    struct elf_file elf;
    struct macho_binary *macho;

    /* A separate file with its symbols and DWARF, or closed. A dSYM is part of `macho`. */
    struct elf_file debug;
    char *debug_path;
    struct elf_file supplement; /* the dwz file that its DWARF refers to, or closed */
    char *supplement_path;

    struct eh_frame *unwind_table;
    bool has_read_unwind_table;
    symbol_table symbols;
    bool has_read_symbols;
    struct arena names; /* of symbols that no file spells, such as f@plt; and images that no file holds */
    struct dwarf_sources *sources;
    bool has_opened_sources;
};

/* Picks one image of a fat file. Either field may be NULL. */
struct image_choice {
    const char *architecture;
    const struct build_id *uuid;
};

bool binary_is_recognised(struct bytes contents);

/* Opens the file alone, without debug files. The descriptor stays the caller's. Errors do not name the path.
 */
int binary_open(struct binary *binary, int descriptor, const char *path, struct image_choice choice,
                struct error *err);

/* ELF only. It keeps a copy of `contents`. */
int binary_open_memory(struct binary *binary, struct bytes contents, struct error *err);

static inline bool binary_is_open(const struct binary *binary)
{
    return binary->elf.handle || binary->macho;
}

/* A separate ELF file, or a dSYM, which may also stand in for the binary. */
bool binary_has_debug_file(const struct binary *binary);

/* The address of the code at `file_offset`. False if the file has none there. */
bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address);

/* NULL if it has none. */
const struct eh_frame *binary_unwind_table(struct binary *binary);

/* NULL if the binary has no rule there. */
const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena);

/* Reads the symbols on the first call. NULL when memory runs out. */
const symbol_table *binary_symbols(struct binary *binary);

/* Fills a stack for each address, which is empty where there is no DWARF. The frames are in `arena`, and
 * their text lasts until either is freed. False when memory runs out. */
bool binary_find_sources(struct binary *binary, const uint64_t *addresses, size_t count, unsigned jobs,
                         struct arena *arena, struct source_stack *stacks);

/* What kept binary_find_sources from reading all the DWARF, or NULL. */
const char *binary_sources_problem(const struct binary *binary);

void binary_close(struct binary *binary);
