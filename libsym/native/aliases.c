/* A library keeps a function's first name, and makes later ones by adding to it: tanhf32x, open64, PMPI_Send.
 * So the name that is part of another wins, where nothing plainer decides. */
#include "libsym/native/aliases.h"

#include <ctype.h>
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/base/text.h"

/* The lowest bit of each field of a rank. A higher field outweighs all below it. */
enum {
    LENGTH = 0,
    FEW_DIGITS = 12,
    BINDING = 16,
    IS_STEM = 18,
    HAS_NO_STEM = 19,
    FEW_UNDERSCORES = 20,
    IS_EXPORTED = 24,
    IS_NOT_INTERNAL = 25,
    IS_CURRENT = 26,
};

enum {
    SMALL_FIELD = 0xf,
    LENGTH_FIELD = 0xfff,
};

uint32_t aliases_rank(const struct elf_symbol *symbol, struct bytes name)
{
    uint32_t underscores = (uint32_t)MIN(strspn(symbol->name, "_"), SMALL_FIELD);
    bool is_internal = text_starts_with(symbol->name, "__GI_") || bytes_end_with(name, ".localalias");
    return (uint32_t)!symbol->is_old_version << IS_CURRENT | (uint32_t)!is_internal << IS_NOT_INTERNAL |
           (uint32_t)(symbol->binding != BINDING_LOCAL) << IS_EXPORTED |
           (SMALL_FIELD - underscores) << FEW_UNDERSCORES | (uint32_t)symbol->binding << BINDING |
           (uint32_t)MIN(name.size, LENGTH_FIELD) << LENGTH;
}

static uint32_t count_digits(struct bytes name)
{
    uint32_t count = 0;
    for (size_t i = 0; i < name.size && count < SMALL_FIELD; i++)
        count += isdigit(name.data[i]) != 0;
    return count;
}

/* Only rivals count, so that the internal names in a debug file do not change the choice. */
static bool is_stem_of(const struct symbol *stem, const struct symbol *other)
{
    return stem->rank >> FEW_UNDERSCORES == other->rank >> FEW_UNDERSCORES &&
           stem->name.size < other->name.size && other->name.size <= LONGEST_COMPARED_ALIAS &&
           memmem(other->name.data, other->name.size, stem->name.data, stem->name.size);
}

static void compare_group(struct symbol *group, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        bool is_stem = false;
        bool has_stem = false;
        for (uint32_t other = 0; count <= MOST_COMPARED_ALIASES && other < count; other++) {
            is_stem |= is_stem_of(&group[i], &group[other]);
            has_stem |= is_stem_of(&group[other], &group[i]);
        }
        group[i].rank |= (uint32_t)!has_stem << HAS_NO_STEM | (uint32_t)is_stem << IS_STEM |
                         (SMALL_FIELD - count_digits(group[i].name)) << FEW_DIGITS;
    }
}

bool aliases_compare(symbol_table *table)
{
    if (!vector_sort_by_key(table))
        return false;
    for (uint32_t start = 0, end = 0; start < table->count; start = end) {
        while (end < table->count && table->items[end].address == table->items[start].address)
            end++;
        if (end - start > 1)
            compare_group(&table->items[start], end - start);
    }
    return true;
}
