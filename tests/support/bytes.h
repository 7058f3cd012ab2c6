/* A growing buffer that the file builders write into. A zeroed one is empty and little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytes {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool big_endian;
};

void bytes_append(struct bytes *bytes, const void *data, size_t size);
void bytes_fill(struct bytes *bytes, uint8_t value, size_t count);
void bytes_u16(struct bytes *bytes, uint16_t value);
void bytes_u32(struct bytes *bytes, uint32_t value);
void bytes_u64(struct bytes *bytes, uint64_t value);

/* The string and its NUL, padded with zeros to a multiple of `alignment`. */
void bytes_string(struct bytes *bytes, const char *string, size_t alignment);

/* Overwrites the integer of `width` bytes at `offset`. */
void bytes_patch(struct bytes *bytes, size_t offset, uint64_t value, size_t width);
