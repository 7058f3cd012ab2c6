/* An opened program or library, ELF or Mach-O, with its debug files. Its addresses count from its image base:
 * the start of its first segment, or of __TEXT. One thread uses a binary at a time. */
#pragma once

#include <sys/stat.h>

#include "formats/base/source_frame.h"
#include "formats/elf/debug_links.h"
#include "libsym/native/symbol_table.h"
#include "libsym/unwind/rule.h"

enum binary_role {
    BINARY_OWN,        /* where the binary itself is gone, its debug file stands in */
    BINARY_DEBUG,      /* a separate file with its symbols and DWARF, such as a dSYM */
    BINARY_SUPPLEMENT, /* the dwz file that its DWARF refers to */
    BINARY_BREAKPAD,   /* a Breakpad symbol file, for a binary without DWARF */
    BINARY_INDEX,      /* likewise, an index in the GSYM format */
    BINARY_ROLE_COUNT,
};

/* A zeroed one is absent. */
struct binary_file {
    struct bytes contents;
    char *path; /* NULL for one that has no place on this machine */
    struct stat status;
};

/* .debug_frame is read only when an address is not in .eh_frame. */
struct unwind_tables {
    struct eh_frame *eh_frame;
    struct eh_frame *debug_frame;
    struct dwarf_sections debug_section;
    bool has_read_eh_frame;
    bool has_read_debug_frame;
};

/* A zeroed one is closed. It owns its paths, and holds no pointer into itself, so it may be moved. */
struct binary {
    const struct symbol_source *format;
    struct binary_file files[BINARY_ROLE_COUNT];
    struct build_id build_id; /* or a Mach-O file's UUID */
    uint64_t base_address;
    uint64_t code_shift; /* from an offset to an address, where a symbol file stands in and that is known */
    bool has_code_shift;
    bool is_debug_file; /* it is a dSYM, or Mach-O with DWARF of its own */

    /* Those files, where they are ELF. The unwinder reads the first. */
    struct elf_file elf;
    struct elf_file debug;
    struct elf_file supplement;
    struct breakpad_source *breakpad; /* NULL without such a symbol file */
    struct index_source *index;       /* likewise */
    struct macho_binary *macho;       /* NULL for another format */
    struct dwarf_sources *dwarf;      /* NULL until it is needed */
    struct go_table *go_table;        /* likewise, and where there is none */
    bool has_sought_go_table;
    struct cached_index *cached; /* NULL without a symbol cache */
    bool had_unwind_table;       /* of an index that stands in for a binary */
    bool has_plain_guid;         /* likewise, where that is a Mach-O file */

    struct unwind_tables unwind;
    symbol_table symbols;
    bool has_read_symbols;
    bool wants_scopes;  /* in the plain names of C++ functions; set it before the first look-up */
    struct arena names; /* of symbols that no file spells, such as f@plt; and images that no file holds */
    const char *sources_problem; /* what first kept binary_find_sources from reading all it needed, or NULL */
};

/* Picks one image of a fat file. Either field may be NULL. */
struct image_choice {
    const char *architecture;
    const struct build_id *uuid;
};

bool binary_is_recognised(struct bytes contents);

/* Opens the file alone, without debug files. The descriptor stays the caller's. `path` may be NULL, and
 * errors do not name it. */
int binary_open(struct binary *binary, int descriptor, const char *path, struct image_choice choice,
                struct error *err);

/* Adds a file before the first look-up, in the same way. A failure leaves the binary as it was. */
int binary_attach(struct binary *binary, enum binary_role role, int descriptor, const char *path,
                  struct error *err);

/* ELF only. It keeps a copy of `contents`. */
int binary_open_memory(struct binary *binary, struct bytes contents, struct error *err);

static inline bool binary_is_open(const struct binary *binary)
{
    return binary->format != NULL;
}

/* That of the debug file if there is one, else the binary's. It may be NULL. */
static inline const char *binary_debug_path(const struct binary *binary)
{
    return binary->files[binary->files[BINARY_DEBUG].contents.size ? BINARY_DEBUG : BINARY_OWN].path;
}

/* A Breakpad file or an index, which has names and no code. */
bool binary_is_symbol_file(const struct binary *binary);

static inline bool binary_has_debug_file(const struct binary *binary)
{
    return binary->files[BINARY_DEBUG].contents.size || binary->is_debug_file;
}

/* The address of the code at `file_offset`. False if the file has none there. */
bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address);

/* The bytes from `address` to the end of its section or segment; empty where the file holds no code. */
struct bytes binary_code_at(const struct binary *binary, uint64_t address, enum architecture *architecture);

bool binary_has_unwind_table(struct binary *binary);

/* Whether .eh_frame misses one of the first functions of the symbol table, so that a debug file may add
 * rules. */
bool binary_lacks_own_rules(struct binary *binary);

/* The code that shares an entry of the unwind tables with `address`: a function, or a part of one that the
 * compiler moved away. False if there is no such entry. */
bool binary_unwind_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size);

/* The same from whatever the format keeps when it is stripped, such as Mach-O's function starts. */
bool binary_function_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size);

/* NULL if the binary has no rule there. */
const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena);

/* Reads the symbols on the first call. NULL when memory runs out. */
const symbol_table *binary_symbols(struct binary *binary);

/* The innermost symbol that covers the address, or NULL. */
const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address);

/* Does what the first binary_symbol_at would. False when memory runs out. */
bool binary_prepare_symbols(struct binary *binary);

/* A stack stays empty where nothing is known. Its frames are in `arena`, and their text lasts until that is
 * freed or the binary is closed. */
struct source_query {
    const uint64_t *addresses; /* in any order */
    size_t count;
    unsigned jobs;
    struct arena *arena;
    struct source_stack *stacks; /* beside the addresses, and empty at first */
};

/* Fills the query's stacks. False when memory runs out. */
bool binary_find_sources(struct binary *binary, const struct source_query *query);

/* Addresses at which the frames may differ from those of the byte before, in any order and with repeats.
 * Unlike other addresses here, they do not count from the image base. */
typedef VECTOR(uint64_t) change_list;

/* Whether look-ups read more files, such as .dwo files, from beside the binary or its debug file. */
bool binary_reads_beside(struct binary *binary);

void binary_close_unwind_tables(struct binary *binary);

void binary_close(struct binary *binary);
