/* A growing buffer that the file builders write into. */
#include "tests/support/bytes.h"

#include "tests/support/text.h"

#include <stdlib.h>
#include <string.h>

static uint8_t *extend(struct bytes *bytes, size_t size)
{
    if (!bytes->data || bytes->size + size > bytes->capacity) {
        bytes->capacity = 2 * (bytes->size + size) + 64;
        uint8_t *larger = keep(malloc(bytes->capacity));
        if (bytes->data)
            memcpy(larger, bytes->data, bytes->size);
        bytes->data = larger;
    }
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
    if (size > 0)
        memcpy(extend(bytes, size), data, size);
}

void bytes_fill(struct bytes *bytes, uint8_t value, size_t count)
{
    memset(extend(bytes, count), value, count);
}

void bytes_patch(struct bytes *bytes, size_t offset, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        bytes->data[offset + (bytes->big_endian ? width - 1 - i : i)] = (uint8_t)(value >> (8 * i));
}

static void append_integer(struct bytes *bytes, uint64_t value, size_t width)
{
    extend(bytes, width);
    bytes_patch(bytes, bytes->size - width, value, width);
}

void bytes_u16(struct bytes *bytes, uint16_t value)
{
    append_integer(bytes, value, sizeof value);
}

void bytes_u32(struct bytes *bytes, uint32_t value)
{
    append_integer(bytes, value, sizeof value);
}

void bytes_u64(struct bytes *bytes, uint64_t value)
{
    append_integer(bytes, value, sizeof value);
}

void bytes_string(struct bytes *bytes, const char *string, size_t alignment)
{
    size_t length = strlen(string);
    bytes_append(bytes, string, length);
    bytes_fill(bytes, 0, alignment - length % alignment);
}
