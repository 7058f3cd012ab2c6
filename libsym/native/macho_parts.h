/* What an open Mach-O binary holds, for the macho_*.c files. */
#pragma once

#include "formats/base/file.h"
#include "formats/macho/macho.h"

/* The chosen image of one file. A zeroed one is closed. */
struct macho_part {
    struct mapped_file file;
    uint64_t image_offset;
    struct macho_image image;
};

struct macho_binary {
    struct macho_part own; /* which may be a dSYM that stands in */
    struct macho_part dsym;
};
