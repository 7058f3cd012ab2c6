/* A .dwp file, which packs the .dwo files of a program. */
#pragma once

#include "formats/dwarf/sections.h"

/* Gives the sections that the unit's .dwo file had, which stay the package's. False if it is not there. */
bool dwarf_package_find(const struct dwarf_sections *package, uint64_t unit_id, struct dwarf_sections *unit);
