/* The stubs through which an x86-64 or aarch64 file calls functions that are bound when it runs. */
#pragma once

#include "formats/elf/elf_file.h"

struct plt_stub {
    uint64_t address;
    uint64_t size;
    const char *target; /* valid while the file is open; NULL if one of its own functions picks the target */
    uint64_t resolver;  /* the address of that function */
};

/* Returns false to stop. */
typedef bool plt_stub_visitor(void *context, const struct plt_stub *stub);

/* False if stopped, or when memory runs out. */
bool elf_visit_plt_stubs(const struct elf_file *file, plt_stub_visitor *visit, void *context);
