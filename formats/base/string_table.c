/* Interns strings by their hash. */
#include "formats/base/string_table.h"

#include "formats/base/limits.h"

static uint32_t add(struct string_table *table, struct bytes text, uint64_t hash, uint32_t collisions)
{
    const char *copy = arena_copy(&table->arena, text);
    if (copy && vector_push(&table->rows, bytes_of(copy, text.size)) &&
        index_map_put(&table->by_hash, hash, collisions, table->rows.count))
        return table->rows.count;
    table->out_of_memory = true;
    return EMPTY_STRING;
}

static uint32_t find_or_add(struct string_table *table, struct bytes text)
{
    uint64_t hash = index_hash_bytes(text);
    /* Different strings with one hash take successive scopes. */
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t string = index_map_get(&table->by_hash, hash, collisions);
        if (string == NO_INDEX)
            return add(table, text, hash, collisions);
        if (bytes_equal(string_bytes(table, string), text))
            return string;
    }
}

static uint32_t find_or_add_cut(struct string_table *table, struct bytes text)
{
    char *cut = malloc(LONGEST_NAME + 1);
    if (!cut) {
        table->out_of_memory = true;
        return EMPTY_STRING;
    }
    memcpy(mempcpy(cut, text.data, LONGEST_NAME - strlen(CUT_MARK)), CUT_MARK, sizeof CUT_MARK);
    uint32_t string = find_or_add(table, bytes_of(cut, LONGEST_NAME));
    free(cut);
    return string;
}

uint32_t string_intern(struct string_table *table, struct bytes text)
{
    if (text.size == 0)
        return EMPTY_STRING;
    return text.size > LONGEST_NAME ? find_or_add_cut(table, text) : find_or_add(table, text);
}

void string_table_free(struct string_table *table)
{
    arena_free(&table->arena);
    vector_free(&table->rows);
    index_map_free(&table->by_hash);
}
