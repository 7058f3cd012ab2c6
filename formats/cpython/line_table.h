/* The tables that give the source line of each instruction of a CPython code object. */
#pragma once

#include "formats/base/cursor.h"

/* The line of the instruction that is `offset` bytes into the code, or 0 if it has none. The table's form
 * depends on the minor version of CPython 3. */
uint32_t cpython_line_at(unsigned minor_version, struct bytes table, uint32_t first_line, int64_t offset);
