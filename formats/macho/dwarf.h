/* The DWARF in a Mach-O image. */
#pragma once

#include "formats/dwarf/sections.h"
#include "formats/macho/macho.h"

struct stored_dwarf macho_stored_dwarf(const struct macho_image *image);

bool macho_has_dwarf(const struct macho_image *image);
