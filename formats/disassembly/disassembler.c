/* Loads the version of Capstone whose header we were built with, since its structures differ by version. */
#include "formats/disassembly/disassembler.h"

#define SONAME_OF(major) "libcapstone.so." #major
#define SONAME(major) SONAME_OF(major)

int disassembler_open(struct disassembler *disassembler, enum architecture architecture, struct error *err)
{
    *disassembler = (struct disassembler){0};
    if (LOADER_OPEN(SONAME(CS_API_MAJOR), DISASSEMBLER_FUNCTIONS, &disassembler->library, err))
        return -1;
    cs_mode x86_mode = architecture == ARCHITECTURE_I386 ? CS_MODE_32 : CS_MODE_64;
    cs_err status = CS_ERR_ARCH;
    if (architecture == ARCHITECTURE_AARCH64)
        status = disassembler->library.cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &disassembler->handle);
    else if (architecture != ARCHITECTURE_OTHER)
        status = disassembler->library.cs_open(CS_ARCH_X86, x86_mode, &disassembler->handle);
    if (status != CS_ERR_OK)
        return status == CS_ERR_MEM ? error_memory(err)
                                    : error_limit(err, "code for this processor is not decoded");
    disassembler->library.cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
    disassembler->instruction = disassembler->library.cs_malloc(disassembler->handle);
    if (disassembler->instruction)
        return 0;
    disassembler_close(disassembler);
    return error_memory(err);
}

const cs_insn *disassembler_decode(struct disassembler *disassembler, struct bytes code, uint64_t address)
{
    bool is_known = disassembler->library.cs_disasm_iter(disassembler->handle, &code.data, &code.size,
                                                         &address, disassembler->instruction);
    return is_known ? disassembler->instruction : NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
    if (disassembler->instruction)
        disassembler->library.cs_free(disassembler->instruction, 1);
    if (disassembler->handle)
        disassembler->library.cs_close(&disassembler->handle);
    *disassembler = (struct disassembler){0};
}
