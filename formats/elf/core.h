/* A 64-bit little-endian Linux core file: its memory, its threads and the files that were mapped. */
#pragma once

#include "formats/elf/elf_file.h"

struct core_thread {
    int32_t id;
    struct bytes registers; /* a word each, in the kernel's order */
};

struct core_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    struct bytes path;
};

/* Its bytes point into the file. A zeroed one is closed. */
struct core_file {
    struct elf_file elf; /* the segments are in order of address */
    int32_t pid;
    struct bytes name;
    bool is_cut;
    VECTOR(struct core_thread) threads;
    VECTOR(struct core_mapping) mappings; /* likewise */
};

/* Close it whether or not this succeeds. Errors do not name the path. */
int core_file_open(struct core_file *core, struct bytes contents, struct error *err);

/* What the file holds of the memory from `address` to the end of its segment. */
struct bytes core_file_memory(const struct core_file *core, uint64_t address);

void core_file_close(struct core_file *core);
