/* Infers an architecture from the ELF machine, the registers that perf asked for, or the paths of system
 * files. */
#include <elf.h>

#include "formats/perf/stream.h"

#define X86_64_REGISTERS UINT64_C(0xff0fff)    /* the kernel refuses four segment registers */
#define X86_64_BASIC_PLACES UINT64_C(0xffffff) /* newer registers follow */
#define I386_REGISTERS UINT64_C(0xffff)
#define AARCH64_REGISTERS UINT64_C(0x1ffffffff)
#define AARCH64_VECTOR_GRANULE (UINT64_C(1) << 46)

enum {
    RECORDS_SEARCHED = 20000,
};

/* 32-bit Arm has as many registers as i386, so that needs the file to say that it is from an x86. */
static const char *architecture_of_registers(uint64_t mask, bool is_x86)
{
    if ((mask & X86_64_BASIC_PLACES) == X86_64_REGISTERS)
        return "x86_64";
    if (mask == I386_REGISTERS && is_x86)
        return "i386";
    return (mask & ~AARCH64_VECTOR_GRANULE) == AARCH64_REGISTERS ? "aarch64" : NULL;
}

static const char *architecture_of_mapping(struct bytes body)
{
    static const struct {
        const char *path_part;
        const char *architecture;
    } signs[] = {
        {"/ld-linux-x86-64.so", "x86_64"},      {"/ld-musl-x86_64.so", "x86_64"},
        {"/lib/x86_64-linux-gnu/", "x86_64"},   {"[vsyscall]", "x86_64"},
        {"/ld-linux-aarch64.so", "aarch64"},    {"/ld-musl-aarch64.so", "aarch64"},
        {"/lib/aarch64-linux-gnu/", "aarch64"},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (memmem(body.data, body.size, signs[i].path_part, strlen(signs[i].path_part)))
            return signs[i].architecture;
    }
    return NULL;
}

const char *perf_infer_architecture(struct perf_file *file)
{
    if (file->features.elf_machine == EM_X86_64)
        return "x86_64";
    if (file->features.elf_machine == EM_AARCH64)
        return "aarch64";
    if (file->features.elf_machine == EM_386)
        return "i386";
    bool is_x86 = file->features.architecture && strcmp(file->features.architecture, "x86") == 0;
    const char *found = NULL;
    for (uint32_t i = 0; !found && i < file->events.count; i++)
        found = architecture_of_registers(file->events.items[i].user_register_mask, is_x86);
    struct perf_stream stream;
    struct perf_record record;
    struct error unused; /* the pass that reads the samples meets the same error */
    perf_stream_start(&stream, file);
    for (int left = RECORDS_SEARCHED; !found && left && perf_stream_next(&stream, &record, &unused) > 0;
         left--) {
        if (record.type == RECORD_MMAP || record.type == RECORD_MMAP2)
            found = architecture_of_mapping(cursor_rest(&record.body));
    }
    perf_stream_free(&stream);
    return found;
}
