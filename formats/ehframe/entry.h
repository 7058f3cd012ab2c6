/* The entries of .eh_frame and .debug_frame: an FDE for each function, and the CIEs that hold what FDEs
 * share. */
#pragma once

#include "formats/ehframe/ehframe.h"

struct eh_cie {
    uint64_t code_alignment;
    uint64_t data_alignment; /* two's complement */
    uint64_t return_register;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
    struct bytes program;
};

struct eh_fde {
    struct eh_cie cie;
    uint64_t start;
    uint64_t size;
    struct bytes program;
    uint64_t program_address;
};

/* Moves `offset` past the entry there. False at the terminator, at the end, or if the entry does not fit. */
bool eh_skip_entry(const struct eh_frame_sections *sections, uint64_t *offset);

bool eh_is_fde(const struct eh_frame_sections *sections, uint64_t offset);

/* False if the entry at `offset` is a CIE, or if it or its CIE is damaged or not understood. */
bool eh_read_fde(const struct eh_frame_sections *sections, uint64_t offset, struct eh_fde *fde);

/* The row at `address`, which the FDE covers. False if the instructions that lead there are damaged or
 * unknown, or leave the CFA undefined. There are no jumps, so the time is linear in the entry's size. */
bool eh_run_program(const struct eh_fde *fde, uint64_t address, struct cfi_row *row);
