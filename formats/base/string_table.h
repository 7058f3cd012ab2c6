/* Interned strings, numbered in order of arrival. A zeroed table holds only the empty string. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/index_map.h"

enum {
    EMPTY_STRING = 0,
};

struct string_table {
    struct arena arena;
    VECTOR(struct bytes) rows; /* row i is string i + 1 */
    struct index_map by_hash;
    bool out_of_memory; /* stays set; the strings that did not fit read as empty */
};

uint32_t string_intern(struct string_table *table, struct bytes text);

/* NULL, as a function that makes text gives without memory, counts as a string that did not fit. */
static inline uint32_t string_intern_text(struct string_table *table, const char *text)
{
    table->out_of_memory |= !text;
    return text ? string_intern(table, bytes_of_string(text)) : EMPTY_STRING;
}

/* A NUL follows the bytes, which stay in place until the table is freed. */
static inline struct bytes string_bytes(const struct string_table *table, uint32_t string)
{
    return string == EMPTY_STRING ? bytes_of("", 0) : table->rows.items[string - 1];
}

static inline const char *string_text(const struct string_table *table, uint32_t string)
{
    return (const char *)string_bytes(table, string).data;
}

static inline uint32_t string_count(const struct string_table *table)
{
    return table->rows.count + 1;
}

void string_table_free(struct string_table *table);
