/* The Mach-O side of a binary: its image, its dSYM and its symbols. */
#pragma once

#include "libsym/native/binary.h"

/* Adds the symbols and DWARF of a dSYM's inner file, NAME.dSYM/Contents/Resources/DWARF/NAME, before the
 * first lookup. Refuses a file that has no image with the binary's UUID, and leaves the binary as it was. The
 * descriptor stays the caller's. Errors do not name the path. */
int binary_attach_dsym(struct binary *binary, int descriptor, struct error *err);

/* Stores the UUIDs of up to `most` images of a file, and returns how many: 0 if it is not Mach-O. */
size_t macho_list_uuids(struct bytes contents, struct build_id *ids, size_t most);

/* The rest serves binary.c. */

/* Fills in a zeroed binary, all but its path. The caller closes it after a failure too. */
int macho_binary_open(struct binary *binary, int descriptor, struct image_choice choice, struct error *err);

bool macho_binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address);

/* Fills `binary->symbols`. False when memory runs out. */
bool read_macho_symbols(struct binary *binary);

/* That of its dSYM, or else its own. */
struct stored_dwarf macho_binary_dwarf(const struct binary *binary);

/* Takes NULL. */
void macho_binary_close(struct macho_binary *macho);
