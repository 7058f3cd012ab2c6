/* An ELF file's DWARF, and what ties the file to its debug files. Names are valid while the file is open. */
#pragma once

#include "formats/base/arena.h"
#include "formats/dwarf/sections.h"
#include "formats/elf/elf_file.h"

enum {
    SHORT_ID_SIZE = 16,
};

/* Whether it describes code that it does not hold, as a separate debug file does. */
bool elf_is_debug_only(const struct elf_file *file);

/* The file name and the CRC-32 in .gnu_debuglink. NULL if there is none. */
const char *elf_debug_link(const struct elf_file *file, uint32_t *checksum);

/* The path and the id of the dwz file in .gnu_debugaltlink. NULL if there is none. */
const char *elf_supplement_link(const struct elf_file *file, struct build_id *id);

/* Unpacks the ELF file in .gnu_debugdata into `arena`. `contents` is empty if there is no such section. */
int elf_mini_debug_info(const struct elf_file *file, struct arena *arena, struct bytes *contents,
                        struct error *err);

/* What Breakpad and samply know a file without a build id by. Empty if it holds no code. */
struct build_id elf_text_hash(const struct elf_file *file);

/* `suffix` ends each section's name: ".dwo" in split DWARF, else "". A closed file has none. */
struct stored_dwarf elf_stored_dwarf(const struct elf_file *file, const char *suffix);

/* Whether it has entries that may be readable. */
bool elf_has_dwarf(const struct elf_file *file);
