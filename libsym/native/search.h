/* What the parts of the finder share: one search for one file, and the places that it goes through. */
#pragma once

#include <limits.h>

#include "libsym/native/finder.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* The first member of a structure that says more. */
struct search {
    struct finder *finder;
    const char *subject; /* starts each line of the trace */
    struct build_id build_id;
    struct build_id short_id;
    const char *file_name;   /* what to look for where there is neither id */
    bool takes_symbol_files; /* otherwise a Breakpad file or an index is not opened */
    /* True ends the search. */
    bool (*try_path)(struct search *search, const char *path);
    /* The failure that is most worth saying, if nothing is found. */
    enum warning_code problem;
    const char *problem_text;
};

enum served_file {
    SERVED_BINARY,
    SERVED_DEBUG_FILE,
};

/* Opens a file without its debug files, and notes it as an input. Returns its descriptor, or -1. */
int search_open(struct search *search, const char *path, struct image_choice choice, struct binary *binary,
                struct error *err);

/* A wrong file is more worth saying than a missing one, and otherwise the first failure is. */
void search_refuse(struct search *search, const char *path, enum warning_code code, const char *cause);

void search_accept(struct search *search, const char *path);

/* Where `perf record` keeps a copy in ~/.debug. `entry` is "elf", "debug", "vdso" or "kallsyms". False if
 * there can be no such path. */
bool search_perf_cache_path(const struct build_id *id, const char *entry, char path[PATH_MAX]);

/* These return true once `try_path` has. */
PRINTF_LIKE(2) bool search_path(struct search *search, const char *format, ...);
bool search_below_sysroot(struct search *search, const char *path);
/* As both of the above. */
bool search_system_path(struct search *search, const char *path);
/* The .build-id trees of the symbol folders and the system, and perf's cache, where the file is `entry`. */
bool search_id_trees(struct search *search, const char *entry);
bool search_symbol_folders(struct search *search);
/* Each file there that is called `file_name`, of any kind, such as an object or an archive. */
bool search_symbol_folders_by_name(struct search *search);
/* The Breakpad symbol files there whose GUID is `short_id`, and then one that has only the name. */
bool search_breakpad_files(struct search *search);
/* The indexes there that have the id. */
bool search_index_files(struct search *search);
/* Does nothing unless the options ask for it. */
bool search_servers(struct search *search, enum served_file kind);

void search_free_index(struct folder_index *index);
void search_free_servers(struct finder *finder);
