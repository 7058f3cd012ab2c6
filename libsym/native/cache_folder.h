/* The folder of --symbol-cache. An entry appears whole or not at all, so jobs that share it need no lock. */
#pragma once

#include "formats/base/file.h"
#include "formats/base/output_file.h"
#include "libsym/report/options.h"

#define CACHED_INDEX_ENDING ".gsym"
#define CACHED_KERNEL_ENDING ".kallsyms"
#define DEFAULT_CACHE_LIMIT (UINT64_C(2048) << 20)

/* Makes the folder and those above it, if need be. */
int cache_folder_make(const char *path, struct error *err);

/* Maps an entry, and marks it as used. */
int cache_folder_map(const struct cache_folder *folder, const char *name, struct mapped_file *file,
                     struct error *err);

/* Opens an entry for writing, which only `audience` may read. Close `file` whether or not this succeeds. */
int cache_folder_begin(const struct cache_folder *folder, const char *name, const struct audience *audience,
                       struct output_file *file, struct error *err);

/* Puts it in place. Then entries are removed, the longest unused first, until the folder is within its limit.
 */
int cache_folder_commit(const struct cache_folder *folder, struct output_file *file, struct error *err);
