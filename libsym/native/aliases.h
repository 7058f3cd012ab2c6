/* Chooses, of several ELF symbols at one address, the name that programmers call. */
#pragma once

#include "formats/elf/elf_file.h"
#include "libsym/native/symbol_table.h"

/* What a symbol's rank owes to the symbol alone. `name` is its name without a version. */
uint32_t aliases_rank(const struct elf_symbol *symbol, struct bytes name);

/* Sorts symbols that have such ranks, and adds what each owes to the others at its address. False when memory
 * runs out. */
bool aliases_compare(symbol_table *table);
