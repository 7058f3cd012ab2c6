/* Finds the call frame information that covers an address, in .eh_frame data. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/ehframe/row.h"

/* Immutable once open, so threads may share it. */
struct eh_frame;

/* Addresses are in whatever space look-ups will use: an ELF file's own, or a process's for JIT code. */
struct eh_frame_sections {
    struct bytes frame; /* .eh_frame; may run on past its terminator when only a segment is known */
    uint64_t frame_address;
    struct bytes header; /* .eh_frame_hdr; without a usable one, the frame section is indexed on opening */
    uint64_t header_address;
};

/* The bytes must outlive the result. Damaged entries cover nothing. NULL when memory runs out. */
struct eh_frame *eh_frame_open(const struct eh_frame_sections *sections);

void eh_frame_close(struct eh_frame *table);

/* The rules in force at `address`. False if no sound entry covers it. Does not allocate. */
bool eh_frame_find_row(const struct eh_frame *table, uint64_t address, struct cfi_row *row);

/* Where the entry that covers `address` ends. False if there is none. */
bool eh_frame_function_end(const struct eh_frame *table, uint64_t address, uint64_t *end);

/* Where a header says that .eh_frame is, for files without section headers. */
bool eh_frame_address_from_header(struct bytes header, uint64_t header_address, uint64_t *frame_address);
