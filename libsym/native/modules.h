/* The files that a recording's processes had mapped, as the recording describes them, and what was found
 * for each on this machine. */
#pragma once

#include "formats/base/index_map.h"
#include "formats/base/parallel.h"
#include "formats/breakpad/breakpad.h"
#include "libsym/native/binary_cache.h"
#include "libsym/native/kernel.h"
#include "libsym/report/report.h"

#define MEMFD_PREFIX "/memfd:"
#define KERNEL_PATH "[kernel.kallsyms]"
#define VDSO_PATH "[vdso]"

enum module_kind {
    MODULE_FILE,
    MODULE_VDSO,
    MODULE_KERNEL,
    MODULE_KERNEL_MODULE,
    MODULE_KERNEL_ROUTINE, /* one function that the kernel generated; its path is its name */
    MODULE_SPECIAL,        /* such as [vsyscall]: there is no file to look for */
};

/* Numbers that the recording does not give are 0. */
struct module_identity {
    enum module_kind kind;
    struct bytes path;
    struct build_id build_id; /* or a Mach-O UUID */
    struct build_id short_id; /* a Breakpad id's 16 bytes, in file order; used where there is no build id */
    struct breakpad_id breakpad_id; /* as a capture or a request spells it */
    const char *debug_name;         /* its name in a symbol store; NULL, or it outlives the table */
    const char *architecture;       /* picks an image of a fat file; NULL, or it outlives the table */
    uint64_t device;
    uint64_t inode;
    uint64_t inode_generation;
    bool is_deleted;
    bool is_injected;        /* made by `perf inject --jit` */
    struct bytes first_page; /* as it was in memory, or empty; it outlives the table */
    /* Its first mapping. */
    uint64_t mapped_time;
    uint64_t mapped_offset;
    uint64_t mapped_size;
};

/* Takes off the mark that the kernel puts after the path of a deleted file. False if there is none. */
bool modules_strip_deleted_suffix(struct bytes *path);

struct module {
    struct module_identity identity;
    const char *path;
    const char *name;

    uint32_t previous_at_path;         /* continues `last_by_path` */
    bool has_late_build_id;            /* perf read the id from the path when it finished */
    const struct jit_runtime *runtime; /* of an injected one, or NULL */
    bool is_interpreter;               /* of CPython */
    bool is_program;                   /* the first file that some process mapped */
    bool was_sought;
    struct binary *binary; /* which other modules may share; NULL if none was found */
    bool skips_sources;    /* symbols are all that is wanted of it */
    unsigned jobs;         /* for its DWARF, or 0 for as many as name the modules */
    uint64_t provider_key; /* a provider's own mark, or 0 */
    symbol_table saved;    /* symbols that came with the recording, in place of a binary */
    enum warning_code problem;
    const char *problem_text; /* NULL if there is no problem */
};

/* Set `options` and `report` in a zeroed one. */
struct finder {
    const struct native_options *options;
    struct report *report;
    struct binary_cache own_cache;
    uint32_t reported_indexes; /* the symbol folders that this report knows of */
    struct servers *servers;
};

struct module_table;

/* A place to look that is not this machine's, and that a reader hands over. Any function may be NULL. */
struct provider {
    void *context;
    /* Asked before this machine is searched. It may adopt a binary, and set the module's problem. True ends
     * the search. */
    bool (*open)(void *context, struct module_table *table, uint32_t module);
    /* Asked if no binary was found. It may fill the module's `saved`. False when memory runs out. */
    bool (*list_symbols)(void *context, struct module_table *table, uint32_t module);
    /* Asked in place of this machine, unless the user names a list. Fills `kernel` or `kernel_problem`. */
    void (*load_kernel)(void *context, struct module_table *table);
    void (*close)(void *context);
};

/* Set `options`, `report` and `origin` in a zeroed table. Pointers to modules last until the next is added.
 */
struct module_table {
    const struct native_options *options;
    struct report *report;
    struct origin origin;
    struct finder finder;
    VECTOR(struct provider) providers;
    struct arena arena;
    VECTOR(struct module) modules;
    struct index_map by_identity;
    struct index_map last_by_path; /* of those that came without a build id */
    struct kernel_symbols kernel;
    bool has_sought_kernel;
    struct background_task kernel_task;
    struct origin kernel_origin; /* as it was when the loading began */
    struct error kernel_problem; /* an empty message if there is none */
};

/* The module with that identity, added if need be. NO_INDEX when memory runs out. */
uint32_t modules_intern(struct module_table *table, const struct module_identity *identity);

/* Gives the modules with this path the id that perf found there, unless they have one. */
void modules_set_build_id(struct module_table *table, const char *path, const struct build_id *id);

/* Providers are asked in the order that they were added. False when memory runs out. */
static inline bool modules_add_provider(struct module_table *table, struct provider provider)
{
    return vector_push(&table->providers, provider);
}

/* Looks for the module's file on the first call. NULL if there is none that can be trusted. */
struct binary *modules_binary(struct module_table *table, uint32_t module);

/* Takes over an open binary that the caller knows to be the module's, and adds its debug files if asked to.
 */
void modules_adopt_binary(struct module_table *table, uint32_t module, struct binary *binary,
                          bool seeks_debug_files);

/* Begins modules_load_kernel on another thread, since the kernel takes as long to list its symbols as a large
 * recording takes to read. The origin's fields on the kernel must be set. */
void modules_start_kernel(struct module_table *table);

/* Does its work, or waits for it, on the first call. */
void modules_load_kernel(struct module_table *table);

/* NULL if there are none. */
const symbol_table *modules_symbols(struct module_table *table, uint32_t module);

/* NULL if none covers the address. */
const struct symbol *modules_symbol_at(struct module_table *table, uint32_t module, uint64_t address);

/* Warns of whatever kept the module's frames from being named. */
void modules_warn(struct module_table *table, uint32_t module);

static inline bool module_is_kernel(const struct module *module)
{
    return module->identity.kind >= MODULE_KERNEL && module->identity.kind <= MODULE_KERNEL_ROUTINE;
}

void modules_free(struct module_table *table);
