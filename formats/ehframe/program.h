/* Runs the call frame instructions of a function. */
#pragma once

#include "formats/ehframe/entry.h"

/* The row at `address`, which the FDE covers. False if the instructions that lead there are damaged or
 * unknown, or leave the CFA undefined. There are no jumps, so the time is linear in the entry's size. */
bool eh_run_program(const struct eh_fde *fde, uint64_t address, struct cfi_row *row);
