/* Builds a symbol table from a Mach-O image. */
#pragma once

#include "formats/macho/macho.h"
#include "libsym/native/symbol_table.h"

/* `dsym` may be closed. False when memory runs out. */
bool macho_symbols_read(symbol_table *symbols, const struct macho_image *image,
                        const struct macho_image *dsym);
