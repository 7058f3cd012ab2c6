/* Bytes that are put together in memory. A zeroed buffer is empty. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/vector.h"

struct buffer {
    VECTOR(uint8_t) bytes;
    bool out_of_memory; /* stays set, so a writer checks once */
};

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return bytes_of(buffer->bytes.count ? buffer->bytes.items : (const uint8_t *)"", buffer->bytes.count);
}

static inline void buffer_add(struct buffer *buffer, struct bytes more)
{
    if (!vector_reserve(&buffer->bytes, buffer->bytes.count + more.size)) {
        buffer->out_of_memory = true;
    } else if (more.size) {
        memcpy(buffer->bytes.items + buffer->bytes.count, more.data, more.size);
        buffer->bytes.count += (uint32_t)more.size;
    }
}

static inline void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
    buffer->out_of_memory |= !vector_push(&buffer->bytes, byte);
}

/* In this machine's byte order. */
static inline void buffer_add_u32(struct buffer *buffer, uint32_t value)
{
    buffer_add(buffer, bytes_of(&value, sizeof value));
}

/* LEB128, which protocol buffers call a varint. */
static inline void buffer_add_unsigned(struct buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_byte(buffer, (uint8_t)(value | 0x80));
    buffer_add_byte(buffer, (uint8_t)value);
}

static inline void buffer_add_signed(struct buffer *buffer, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        buffer_add_byte(buffer, (uint8_t)(value | 0x80));
    buffer_add_byte(buffer, value & 0x7f);
}
