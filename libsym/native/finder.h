/* Finds the files of a module on this machine. Each path that is tried is traced. */
#pragma once

#include "libsym/native/modules.h"

/* Opens the module's binary alone, or else leaves `binary` closed and sets the module's problem. */
void finder_seek_binary(struct finder *finder, struct module *module, const struct origin *origin,
                        struct binary *binary);

/* Adds to an open binary whichever debug files the options call for. Files of another build are reported. */
void finder_seek_debug_files(struct finder *finder, struct binary *binary);

/* The parts of that for each format. */
void finder_seek_elf_debug_files(struct finder *finder, struct binary *binary);
void finder_seek_dsym(struct finder *finder, struct binary *binary);

/* Whether a Breakpad file or an index could add to what the binary and its debug files give. */
bool finder_wants_symbol_file(const struct finder *finder, const struct binary *binary);
bool finder_has_all_symbols(const struct binary *binary);

/* The cache of the options, or else the finder's own. */
static inline struct binary_cache *finder_cache(struct finder *finder)
{
    return finder->options->cache ? finder->options->cache : &finder->own_cache;
}

void finder_free(struct finder *finder);
