/* Encodes a protocol buffer's fields in memory. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/vector.h"

/* A zeroed message is empty. */
struct message {
    VECTOR(uint8_t) bytes;
    bool out_of_memory; /* stays set */
};

/* An item of a packed list. */
void message_varint(struct message *message, uint64_t value);

/* A 0 is left out, as it is the default. */
void message_number(struct message *message, unsigned field, uint64_t value);

void message_bytes(struct message *message, unsigned field, struct bytes value);

/* Adds `part` as a field, and empties it. */
void message_move(struct message *message, unsigned field, struct message *part);
