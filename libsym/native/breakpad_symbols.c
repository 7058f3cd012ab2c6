/* Turns FUNC and PUBLIC records into symbols. A binary's own symbols keep their names, which are mangled and
 * chosen among aliases. */
#include "libsym/native/breakpad.h"

#include <sys/param.h>

#include "formats/base/sort.h"
#include "libsym/native/respell.h"

enum {
    SMALLEST_PAGE = 4096,
};

struct collector {
    struct binary *binary;
    const struct breakpad_file *file;
    symbol_table added;
};

static bool add(struct collector *collector, const struct breakpad_function *function, uint64_t size)
{
    const char *respelt = respell_rust(&collector->binary->names, function->name);
    struct symbol symbol = {.address = function->address,
                            .size = size,
                            .name = respelt ? bytes_of_string(respelt) : function->name};
    return symbol.name.size == 0 || vector_push(&collector->added, symbol);
}

static bool add_function(struct collector *collector, const struct breakpad_function *function)
{
    symbol_table *own = &collector->binary->symbols;
    uint32_t count = vector_count_up_to(own, function->address);
    if (count == 0 || own->items[count - 1].address != function->address)
        return add(collector, function, function->size);
    own->items[count - 1].size = MAX(own->items[count - 1].size, function->size);
    return true;
}

#define next_start(list, after)                                                                              \
    ({                                                                                                       \
        uint32_t next = vector_count_up_to(list, after);                                                     \
        next < (list)->count ? (list)->items[next].address : UINT64_MAX;                                     \
    })

/* Where unwind rules cover an address, the function ends with them. Otherwise the next rules are another's.
 */
static uint64_t end_by_unwind_rules(const struct collector *collector, uint64_t address)
{
    const struct breakpad_file *file = collector->file;
    uint32_t count = vector_count_up_to(&file->code_ranges, address);
    struct breakpad_range range = count ? file->code_ranges.items[count - 1] : (struct breakpad_range){0};
    if (address - range.address < range.size ||
        binary_unwind_bounds(collector->binary, address, &range.address, &range.size))
        return range.address + range.size;
    return next_start(&file->code_ranges, address);
}

/* A PUBLIC ends where other code is known to start. If none is, nothing says that the image goes on past its
 * page. */
static bool add_public(struct collector *collector, const struct breakpad_function *public)
{
    const struct breakpad_file *file = collector->file;
    const symbol_table *own = &collector->binary->symbols;
    uint64_t address = public->address;
    if (breakpad_function_at(file, address) || symbol_table_find(own, address))
        return true;
    const uint64_t ends[] = {next_start(&file->functions, address), next_start(&file->publics, address),
                             next_start(own, address), end_by_unwind_rules(collector, address)};
    uint64_t end = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        end = MIN(end, ends[i]);
    return add(collector, public,
               end == UINT64_MAX ? SMALLEST_PAGE - address % SMALLEST_PAGE : end - address);
}

bool breakpad_add_symbols(struct binary *binary)
{
    if (!binary->breakpad)
        return true;
    struct collector collector = {.binary = binary, .file = breakpad_file_of(binary)};
    const struct breakpad_file *file = collector.file;
    bool ok = file != NULL;
    for (uint32_t i = 0; ok && i < file->functions.count; i++)
        ok = add_function(&collector, &file->functions.items[i]);
    for (uint32_t i = 0; ok && i < file->publics.count; i++)
        ok = add_public(&collector, &file->publics.items[i]);
    for (uint32_t i = 0; ok && i < binary->symbols.count; i++)
        ok = vector_push(&collector.added, binary->symbols.items[i]);
    vector_free(&binary->symbols);
    binary->symbols = collector.added;
    return ok && symbol_table_finish(&binary->symbols);
}
