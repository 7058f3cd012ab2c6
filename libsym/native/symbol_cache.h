/* Keeps an exact index of each binary's DWARF, and answers from that in place of the DWARF. All else is as
 * without a cache: the same files are found and checked, and symbols come from them. So the answers are the
 * same too. */
#pragma once

#include "libsym/native/modules.h"

/* Lets the binary use the cache of the finder's options, if there is one. */
void symbol_cache_offer(struct finder *finder, struct binary *binary);

/* In place of dwarf_source_find_frames, for a binary whose `cached` is set. */
bool symbol_cache_find_frames(struct binary *binary, const struct source_query *query);

/* Says what became of the module's entry. */
void symbol_cache_report(struct module_table *table, uint32_t module);
void symbol_cache_tell(struct binary *binary, const char *subject, struct report *report);

void symbol_cache_close(struct binary *binary);
