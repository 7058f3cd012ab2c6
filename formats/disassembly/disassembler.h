/* Capstone, which is loaded when it is first needed. Capstone builds global tables on first use without a
 * lock, so one thread at a time uses all the disassemblers of a process. */
#pragma once

#include <capstone/capstone.h>

#include "formats/base/architecture.h"
#include "formats/base/cursor.h"
#include "formats/base/loader.h"

#define DISASSEMBLER_FUNCTIONS(X)                                                                            \
    X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_regs_access) X(cs_free) X(cs_close)

/* A zeroed one is closed. */
struct disassembler {
    struct {
        DISASSEMBLER_FUNCTIONS(LOADER_FIELD)
    } library;
    csh handle;
    cs_insn *instruction;
};

/* Fails with ERROR_LIMIT if Capstone is not installed, or does not know the architecture. */
int disassembler_open(struct disassembler *disassembler, enum architecture architecture, struct error *err);

/* The instruction that starts `code`, with its details, until the next call. NULL if there is none that
 * Capstone knows. */
const cs_insn *disassembler_decode(struct disassembler *disassembler, struct bytes code, uint64_t address);

void disassembler_close(struct disassembler *disassembler);
