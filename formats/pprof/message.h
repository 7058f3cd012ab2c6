/* Encodes a protocol buffer's fields in memory. */
#pragma once

#include "formats/base/buffer.h"

/* A 0 is left out, as it is the default. */
void message_number(struct buffer *message, unsigned field, uint64_t value);

void message_bytes(struct buffer *message, unsigned field, struct bytes value);

/* Adds `part` as a field, and empties it. */
void message_move(struct buffer *message, unsigned field, struct buffer *part);
