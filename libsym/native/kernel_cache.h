/* Keeps the running kernel's symbols in the symbol cache. A failure costs only time. */
#pragma once

#include "libsym/native/kernel.h"

enum {
    LONGEST_KERNEL_ENTRY_NAME = 32,
};

/* The name depends on the boot, the loaded modules, the user and the symbol that addresses count from. False
 * if they cannot be told. */
bool kernel_cache_name(const char *base_symbol, char name[LONGEST_KERNEL_ENTRY_NAME]);

/* Fills a zeroed `kernel`, or leaves it zeroed. */
bool kernel_cache_read(const struct cache_folder *cache, const char *name, struct kernel_symbols *kernel);

void kernel_cache_write(const struct cache_folder *cache, const char *name,
                        const struct kernel_symbols *kernel);
