/* Builds synthetic jitdumps. */
#include "tests/support/dump.h"

#include "tests/support/text.h"

#include <elf.h>
#include <stdlib.h>

enum {
    DUMP_MAGIC = 0x4a695444,
    DUMP_HEADER_SIZE = 40,
    CODE_LOAD = 0,
    CODE_DEBUG_INFO = 2,
    INSTRUCTION_NOP = 0x90,
};

#define WALL_CLOCK_MICROSECONDS UINT64_C(1700000000000000)

struct dump *dump_new(uint32_t pid)
{
    struct dump *dump = keep(calloc(1, sizeof *dump));
    dump->pid = pid;
    bytes_u32(&dump->bytes, DUMP_MAGIC);
    bytes_u32(&dump->bytes, 1); /* version */
    bytes_u32(&dump->bytes, DUMP_HEADER_SIZE);
    bytes_u32(&dump->bytes, EM_X86_64);
    bytes_u32(&dump->bytes, 0); /* padding */
    bytes_u32(&dump->bytes, pid);
    bytes_u64(&dump->bytes, WALL_CLOCK_MICROSECONDS);
    bytes_u64(&dump->bytes, 0); /* flags */
    return dump;
}

/* Returns where the record starts, for close_record. */
static size_t open_record(struct dump *dump, uint32_t type, uint64_t time)
{
    size_t start = dump->bytes.size;
    bytes_u32(&dump->bytes, type);
    bytes_u32(&dump->bytes, 0);
    bytes_u64(&dump->bytes, time + (uint64_t)dump->clock_shift);
    return start;
}

static void close_record(struct dump *dump, size_t start)
{
    bytes_patch(&dump->bytes, start + sizeof(uint32_t), dump->bytes.size - start, sizeof(uint32_t));
}

static void put_thread(struct dump *dump)
{
    bytes_u32(&dump->bytes, dump->pid);
    if (dump->wide_tid) {
        bytes_fill(&dump->bytes, 0xa5, sizeof(uint32_t)); /* padding that was never initialised */
        bytes_u64(&dump->bytes, dump->pid);
    } else {
        bytes_u32(&dump->bytes, dump->pid);
    }
}

void dump_load(struct dump *dump, uint64_t time, uint64_t address, uint64_t size, const char *name)
{
    size_t start = open_record(dump, CODE_LOAD, time);
    put_thread(dump);
    bytes_u64(&dump->bytes, address); /* vma */
    bytes_u64(&dump->bytes, address);
    bytes_u64(&dump->bytes, size);
    bytes_u64(&dump->bytes, ++dump->code_index);
    bytes_string(&dump->bytes, name, 1);
    bytes_fill(&dump->bytes, INSTRUCTION_NOP, size);
    close_record(dump, start);
}

void dump_line(struct dump *dump, uint64_t time, uint64_t address, const char *file, uint32_t line)
{
    size_t start = open_record(dump, CODE_DEBUG_INFO, time);
    bytes_u64(&dump->bytes, address);
    bytes_u64(&dump->bytes, 1); /* entries */
    bytes_u64(&dump->bytes, address);
    bytes_u32(&dump->bytes, line);
    bytes_u32(&dump->bytes, 0); /* discriminator */
    bytes_string(&dump->bytes, file, 1);
    close_record(dump, start);
}

void dump_write(const struct dump *dump, const char *path)
{
    write_file(path, dump->bytes.data, dump->bytes.size);
}
