/* Collapsed stacks as an input. */
#pragma once

#include "libsym/input/conversion.h"

/* The row of the table of readers. */
int collapsed_open(struct conversion *conversion, struct error *err);
int collapsed_to_profile(struct conversion *conversion, struct error *err);
