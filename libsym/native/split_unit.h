/* The entries that -gsplit-dwarf moved out of a binary, to a .dwo file or a .dwp package. */
#pragma once

#include "libsym/native/source_reader.h"

/* A zeroed one is closed. It must not be moved while it is open. */
struct split_unit {
    struct elf_file file; /* closed if it is in the package */
    struct dwarf_file entries;
    struct dwarf_reader reader;
    struct entry root;
};

/* Opens PATH.dwp if there is one. */
void split_package_open(struct source_files *files, unsigned jobs);

/* Looks in the package, beside the binary, and where the unit was compiled. Only a unit with the skeleton's
 * id is taken. */
int split_unit_open(struct split_unit *split, const struct source_files *files,
                    const struct unit_root *skeleton, struct error *err);

void split_unit_close(struct split_unit *split);
