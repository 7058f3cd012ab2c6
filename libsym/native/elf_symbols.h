/* Builds a symbol table from an ELF file. */
#pragma once

#include "libsym/native/binary.h"

/* Fills `binary->symbols`. False when memory runs out. */
bool read_elf_symbols(struct binary *binary);
