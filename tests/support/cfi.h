/* Assembles small .eh_frame sections, and makes up samples to unwind with them. */
#pragma once

#include "libsym/unwind/step.h"

#define CFI_BYTES(...)                                                                                       \
    {                                                                                                        \
        (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})                               \
    }
#define CFI_CODE(...) ((struct bytes)CFI_BYTES(__VA_ARGS__))

enum {
    DWARF_RAX = 0,
    DWARF_RBX = 3,
    DWARF_RDI = 5,
    DWARF_RBP = 6,
    DWARF_RSP = 7,
    DWARF_R10 = 10,
    DWARF_R12 = 12,
    DWARF_RIP = 16,

    CFI_FUNCTION = 0x1000,
    CFI_FUNCTION_SIZE = 0x2000,
    CFI_SECTION_ADDRESS = 0x4000,
    CFI_STACK_ADDRESS = 0x700000,
    CFI_STACK_WORDS = 64,
    CFI_FIRST_WORD = 0x5000,     /* word i of a made-up stack holds this plus i */
    CFI_FIRST_REGISTER = 0x6000, /* and register i, but for rsp, this plus i */
};

/* One CIE, which starts as x86-64 functions do, and one FDE. Zeroed fields take the usual values. */
struct cfi_recipe {
    const char *augmentation;
    struct bytes augmentation_data;
    struct bytes range; /* the FDE's start and size, encoded; by default CFI_FUNCTION's, in 8 bytes each */
    struct bytes fde_augmentation_data;
    struct bytes program;
    bool long_lengths;
};

struct cfi_section {
    uint8_t data[512];
    size_t size;
};

/* The table points into `section`. */
struct eh_frame *cfi_assemble(struct cfi_section *section, struct cfi_recipe recipe);

struct cfi_sample {
    uint64_t words[CFI_STACK_WORDS];
    struct unwind_state state;
};

void cfi_make_sample(struct cfi_sample *sample, uint64_t address);
