/* Reads the list of the running kernel's symbols, through the symbol cache if there is one. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"
#include "libsym/report/options.h"

#define RUNNING_KERNEL_SYMBOLS "/proc/kallsyms"

/* The caller frees `text->data`. */
int running_kernel_read_list(const struct cache_folder *cache, struct bytes *text, struct error *err);
