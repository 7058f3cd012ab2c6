/* The DWARF in an ELF file. */
#pragma once

#include "formats/dwarf/sections.h"
#include "formats/elf/elf_file.h"

/* `suffix` ends each section's name: ".dwo" in split DWARF, else "". A closed file has none. */
struct stored_dwarf elf_stored_dwarf(const struct elf_file *file, const char *suffix);

/* Whether it has entries that may be readable. */
bool elf_has_dwarf(const struct elf_file *file);
