/* Presents the DWARF of a Mach-O image as an ELF file, the only kind that libdw reads. */
#pragma once

#include "formats/macho/macho.h"

enum {
    MACHO_ELF_HEADERS_SIZE = 2048,
};

bool macho_has_dwarf(const struct macho_image *image);

/* Writes the ELF headers that make one file of themselves and the image, when the image starts
 * `image_offset` bytes after them. */
int macho_write_elf_headers(const struct macho_image *image, uint64_t image_offset,
                            uint8_t headers[static MACHO_ELF_HEADERS_SIZE], struct error *err);
