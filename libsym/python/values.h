/* Spells a value as repr() would, without running any code in the target. */
#pragma once

#include "formats/base/buffer.h"
#include "libsym/python/objects.h"

/* Appends UTF-8, cut at the limits of limits.h. Any but the common built-in types gives <TYPE at ADDRESS>. */
void value_spell(const struct python_runtime *runtime, uint64_t object, struct buffer *out);
