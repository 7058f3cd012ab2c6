/* Keeps opened binaries, with their symbols and DWARF, from one conversion for the next. */
#pragma once

#include "libsym/native/binary.h"

/* A zeroed one is empty. Its conversions must have the same options. */
struct binary_cache {
    VECTOR(struct binary) binaries;
};

/* If the cache holds the file that `binary` has open, swaps that one in, with its debug files. */
bool binary_cache_take(struct binary_cache *cache, struct binary *binary);

/* Takes over the binary, or closes it. `cache` may be NULL. */
void binary_cache_put(struct binary_cache *cache, struct binary *binary);

void binary_cache_free(struct binary_cache *cache);
