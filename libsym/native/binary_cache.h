/* Holds each distinct binary once, with its symbols and DWARF, for all the modules that are copies of it. It
 * also holds what the finder has learnt. One cache may serve several conversions in turn. */
#pragma once

#include "formats/base/index_map.h"
#include "libsym/native/binary.h"
#include "libsym/native/kernel.h"

/* A zeroed one is empty. Its conversions must have the same options. */
struct binary_cache {
    struct arena arena;
    VECTOR(struct binary *) binaries;
    struct index_map by_contents;
    VECTOR(struct folder_index *) indexes; /* of the symbol folders that were needed so far */
    struct error server_failure;           /* empty while the servers are worth asking */
    struct kernel_symbols kernel;          /* of the last conversion that read them from this machine */
};

/* Takes over an open binary that has its debug files, and returns the one to use in its place: an earlier
 * one, if that would give the same answers. NULL when memory runs out. */
struct binary *binary_cache_share(struct binary_cache *cache, struct binary *binary, bool skips_dwarf);

void binary_cache_free(struct binary_cache *cache);
