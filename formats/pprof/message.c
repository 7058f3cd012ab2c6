/* The two wire types that pprof uses. */
#include "formats/pprof/message.h"

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

void message_number(struct buffer *message, unsigned field, uint64_t value)
{
    if (value == 0)
        return;
    buffer_add_unsigned(message, field << 3 | WIRE_VARINT);
    buffer_add_unsigned(message, value);
}

void message_bytes(struct buffer *message, unsigned field, struct bytes value)
{
    buffer_add_unsigned(message, field << 3 | WIRE_BYTES);
    buffer_add_unsigned(message, value.size);
    buffer_add(message, value);
}

void message_move(struct buffer *message, unsigned field, struct buffer *part)
{
    message->out_of_memory |= part->out_of_memory;
    message_bytes(message, field, buffer_bytes(part));
    part->bytes.count = 0;
}
