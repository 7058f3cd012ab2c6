/* The two wire types that pprof uses. */
#include "formats/pprof/message.h"

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

void message_varint(struct message *message, uint64_t value)
{
    do {
        uint8_t byte = (uint8_t)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));
        message->out_of_memory |= !vector_push(&message->bytes, byte);
        value >>= 7;
    } while (value);
}

void message_number(struct message *message, unsigned field, uint64_t value)
{
    if (value == 0)
        return;
    message_varint(message, field << 3 | WIRE_VARINT);
    message_varint(message, value);
}

void message_bytes(struct message *message, unsigned field, struct bytes value)
{
    message_varint(message, field << 3 | WIRE_BYTES);
    message_varint(message, value.size);
    message->out_of_memory |= !vector_reserve(&message->bytes, message->bytes.count + value.size);
    if (message->out_of_memory || value.size == 0)
        return;
    memcpy(message->bytes.items + message->bytes.count, value.data, value.size);
    message->bytes.count += (uint32_t)value.size;
}

void message_move(struct message *message, unsigned field, struct message *part)
{
    message->out_of_memory |= part->out_of_memory;
    message_bytes(message, field, bytes_of(part->bytes.items, part->bytes.count));
    part->bytes.count = 0;
}
