/* Turns a bundle into inputs, whose bytes are slices of its mapping. */
#pragma once

#include "libsym/input/inputs.h"

/* Adds the capture, which takes over `whole`'s mapping, then its dumps and maps. A failure adds nothing. */
int unpack_inputs(input_list *inputs, const struct input *whole, struct error *err);

/* Frees an input that came from a bundle. */
void unpack_close(struct input *input);
