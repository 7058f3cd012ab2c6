/* The symbols of the recorded kernel and its modules, from kallsyms. */
#pragma once

#include "formats/base/file.h"
#include "formats/base/index_map.h"
#include "libsym/native/origin.h"
#include "libsym/native/symbol_table.h"
#include "libsym/report/options.h"

struct kernel_part {
    struct bytes module; /* empty for the kernel itself */
    /* The kernel's addresses count from `origin.kernel_base`, and a module's from its first page of code,
     * so a list from another boot serves as well. */
    symbol_table symbols;
};

/* A zeroed one has no symbols. */
struct kernel_symbols {
    struct bytes text;        /* the names are here, */
    struct mapped_file entry; /* or in this entry of the symbol cache */
    uint64_t code_size;       /* from the base to _etext; 0 if the list has no base */
    uint64_t origin_key;      /* tells whose they are, if kernel_symbols_load read them; else 0 */
    VECTOR(struct kernel_part) parts;
    struct index_map part_by_name;
};

struct kernel_list {
    const char *path;          /* or NULL for the running kernel's */
    struct cache_folder cache; /* for the latter */
};

/* Reads the list's path, which is trusted, or without one /proc/kallsyms if that is the recorded kernel's, or
 * else the copy in perf's cache. Symbols that `kernel` already has are kept if they are for the same
 * origin. The error says why there are no symbols. */
int kernel_symbols_load(struct kernel_symbols *kernel, struct kernel_list list, const struct origin *origin,
                        struct error *err);

/* For a module that has none yet. NULL when memory runs out. */
struct kernel_part *kernel_symbols_add_part(struct kernel_symbols *kernel, struct bytes module);

/* `module` is spelt as in kallsyms, and empty for the kernel itself. NULL if it has no symbols. */
const symbol_table *kernel_symbols_of(const struct kernel_symbols *kernel, struct bytes module);

void kernel_symbols_free(struct kernel_symbols *kernel);

/* Vouches for the running kernel where the recording does not name its own, as when perf was killed. */
bool kernel_running_has_recorded_size(const struct origin *origin);
