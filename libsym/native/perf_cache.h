/* The copies that `perf record` keeps in ~/.debug. */
#pragma once

#include <limits.h>

#include "formats/base/build_id.h"

/* `entry` is "elf", "debug", "vdso" or "kallsyms". False if there can be no such path. */
bool perf_cache_path(const struct build_id *id, const char *entry, char path[PATH_MAX]);
