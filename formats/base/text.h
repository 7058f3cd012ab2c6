/* Makes names from files safe to show. They may hold any bytes. */
#pragma once

#include "formats/base/arena.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define UTF16_EXPLANATION                                                                                    \
    "is UTF-16 text, as PowerShell's > writes; save it as UTF-8, or use iconv -f UTF-16 -t UTF-8"
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Decodes the character that `text` starts with and returns its length, or 0 if it is not UTF-8. */
size_t text_decode_utf8(struct bytes text, uint32_t *character);

/* Writes up to 4 bytes, and returns their end. */
uint8_t *text_encode_utf8(uint8_t *out, uint32_t character);

/* A copy that is one line of UTF-8 with no controls: line breaks and tabs become spaces, and other
 * controls and bad bytes become U+FFFD. NULL when memory runs out. */
char *text_printable(struct arena *arena, struct bytes text);

/* Lower-case hex digits. NULL when memory runs out. */
char *text_hex(struct arena *arena, struct bytes input);

/* The value of a hex digit, or -1. */
static inline int hex_digit_value(uint8_t digit)
{
    /* A table, since digits and letters alternate too freely for a branch. */
    static const int8_t one_more[UINT8_MAX + 1] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return one_more[digit] - 1;
}

/* Reads a hex number with or without `0x`. False if there is none, or it passes 64 bits. */
bool text_read_hex(struct cursor *in, uint64_t *value);

/* Passes spaces and tabs. False if there were none. */
bool text_skip_blanks(struct cursor *in);

/* The bytes up to the next blank or control character. The blanks after them are passed. */
struct bytes text_read_word(struct cursor *in);

/* The value of decimal digits, which are not checked, modulo 2^64. */
uint64_t text_decimal(struct bytes digits);

/* The next line, without its LF or CRLF. */
struct bytes text_read_line(struct cursor *in);

const char *text_base_name(const char *path);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

static inline const char *text_plural(uint64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

static inline double text_percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* It ends as a demangled C++ function does. */
bool text_has_argument_list(struct bytes name);

/* The name up to that list. */
struct bytes text_without_arguments(struct bytes name);
