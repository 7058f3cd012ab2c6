/* What the DWARF source offers beside its row of the table, whose look-ups go through any symbol cache. */
#pragma once

#include "libsym/native/binary.h"

struct stored_dwarf dwarf_source_stored(const struct binary *binary);

/* These two read the DWARF itself. False when memory runs out. */
bool dwarf_source_find_frames(struct binary *binary, const struct source_query *query);
bool dwarf_source_list_changes(struct binary *binary, unsigned jobs, change_list *changes);

/* Frees all that was read, with the texts of earlier answers. It is read anew when needed. */
void dwarf_source_close(struct binary *binary);
