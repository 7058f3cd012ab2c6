/* A bounded reader over outside bytes. Reading past the end gives zeros and sets a flag that stays set,
 * so a parser reads a whole structure and checks once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Bytes that somebody else owns. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *start;
    const uint8_t *at;
    const uint8_t *end;
    bool swapped; /* the data's byte order is not this machine's */
    bool overran;
};

static inline struct bytes bytes_of(const void *data, size_t size)
{
    return (struct bytes){data, size};
}

static inline struct bytes bytes_of_string(const char *text)
{
    return bytes_of(text, strlen(text));
}

static inline bool bytes_equal(struct bytes left, struct bytes right)
{
    return left.size == right.size && (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

static inline bool bytes_start_with(struct bytes whole, const char *prefix)
{
    size_t length = strlen(prefix);
    return whole.size >= length && (length == 0 || memcmp(whole.data, prefix, length) == 0);
}

/* The bytes from `offset` on; none if it is past the end. */
static inline struct bytes bytes_from(struct bytes whole, uint64_t offset)
{
    return offset < whole.size ? bytes_of(whole.data + offset, whole.size - offset) : bytes_of("", 0);
}

static inline bool bytes_end_with(struct bytes whole, const char *suffix)
{
    return bytes_equal(bytes_from(whole, whole.size - strlen(suffix)), bytes_of_string(suffix));
}

/* As much of `size` bytes at `offset` as `whole` holds. */
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    struct bytes part = bytes_from(whole, offset);
    if (part.size > size)
        part.size = size;
    return part;
}

static inline struct cursor cursor_over(struct bytes input, bool swapped)
{
    const uint8_t *start = input.data ? input.data : (const uint8_t *)"";
    return (struct cursor){.start = start, .at = start, .end = start + input.size, .swapped = swapped};
}

static inline size_t cursor_offset(const struct cursor *in)
{
    return (size_t)(in->at - in->start);
}

static inline size_t cursor_left(const struct cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline bool cursor_overran(const struct cursor *in)
{
    return in->overran;
}

static inline void cursor_fail(struct cursor *in)
{
    in->at = in->end;
    in->overran = true;
}

/* The next `size` bytes, in place; none if there are fewer. */
static inline struct bytes cursor_bytes(struct cursor *in, uint64_t size)
{
    if (__builtin_expect(size > cursor_left(in), 0)) {
        cursor_fail(in);
        return bytes_of(in->end, 0);
    }
    in->at += size;
    return bytes_of(in->at - size, size);
}

/* Like cursor_bytes, for a count that may overflow when multiplied. */
static inline struct bytes cursor_array(struct cursor *in, uint64_t count, size_t item_size)
{
    uint64_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        size = UINT64_MAX;
    return cursor_bytes(in, size);
}

static inline struct bytes cursor_rest(struct cursor *in)
{
    return cursor_bytes(in, cursor_left(in));
}

static inline void cursor_skip(struct cursor *in, uint64_t size)
{
    cursor_bytes(in, size);
}

static inline void cursor_seek(struct cursor *in, uint64_t offset)
{
    in->at = in->start;
    cursor_skip(in, offset);
}

/* A cursor over the next `size` bytes, which `in` passes. */
static inline struct cursor cursor_part(struct cursor *in, uint64_t size)
{
    struct cursor part = cursor_over(cursor_bytes(in, size), in->swapped);
    part.overran = in->overran;
    return part;
}

/* Like cursor_part, for a count of items. */
static inline struct cursor cursor_items(struct cursor *in, uint64_t count, size_t item_size)
{
    return cursor_over(cursor_array(in, count, item_size), in->swapped);
}

/* Passes `text` if it comes next. */
static inline bool cursor_take(struct cursor *in, const char *text)
{
    bool is_next = bytes_start_with(bytes_of(in->at, cursor_left(in)), text);
    in->at += is_next ? strlen(text) : 0;
    return is_next;
}

/* Leaves `target` alone if there are fewer than `size` bytes. */
static inline void cursor_copy(struct cursor *in, void *target, size_t size)
{
    if (__builtin_expect(size > cursor_left(in), 0)) {
        cursor_fail(in);
        return;
    }
    memcpy(target, in->at, size);
    in->at += size;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
    uint8_t value = 0;
    cursor_copy(in, &value, sizeof value);
    return value;
}

static inline uint16_t cursor_u16(struct cursor *in)
{
    uint16_t value = 0;
    cursor_copy(in, &value, sizeof value);
    return in->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *in)
{
    uint32_t value = 0;
    cursor_copy(in, &value, sizeof value);
    return in->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *in)
{
    uint64_t value = 0;
    cursor_copy(in, &value, sizeof value);
    return in->swapped ? __builtin_bswap64(value) : value;
}

/* The text up to the next NUL, which is passed. Overruns if there is none. */
static inline struct bytes cursor_string(struct cursor *in)
{
    const uint8_t *nul = memchr(in->at, 0, cursor_left(in));
    struct bytes text = cursor_bytes(in, nul ? (uint64_t)(nul - in->at) : UINT64_MAX);
    cursor_skip(in, 1);
    return text;
}

/* The text of a field of `size` bytes that is padded with NULs, if it is not full. */
static inline struct bytes cursor_padded_string(struct cursor *in, uint64_t size)
{
    struct bytes field = cursor_bytes(in, size);
    return bytes_of(field.data, strnlen((const char *)field.data, field.size));
}
