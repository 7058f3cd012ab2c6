/* Reads a debug map. Each object is a source stab, an object stab, two stabs for each function, and a source
 * stab without a name. */
#include "formats/macho/stabs.h"

#include "formats/base/limits.h"
#include "formats/base/sort.h"

enum {
    STAB_FUNCTION = 0x24,
    STAB_SOURCE = 0x64,
    STAB_OBJECT = 0x66,
};

struct reading {
    const struct macho_image *image;
    struct stabs_map *map;
    struct bytes source;
    bool is_in_object;
    struct stabs_function function; /* which has a name until its size has come */
};

/* Both the path and the member may have brackets of their own. */
static void split_name(struct stabs_object *object)
{
    struct bytes name = object->path = object->name;
    size_t depth = 0;
    for (size_t i = name.size; bytes_end_with(name, ")") && i-- > 0;) {
        depth += name.data[i] == ')';
        if (name.data[i] == '(' && --depth == 0) {
            object->path = bytes_slice(name, 0, i);
            object->member = bytes_slice(name, i + 1, name.size - i - 2);
            return;
        }
    }
}

static void start_function(struct reading *reading, const struct macho_entry *entry, struct bytes name)
{
    const struct macho_section *section = macho_entry_code(reading->image, entry);
    reading->function = (struct stabs_function){0};
    if (!section || !reading->is_in_object)
        return;
    struct bytes rest =
        bytes_from(macho_section_bytes(reading->image, section), entry->value - section->address);
    reading->function = (struct stabs_function){entry->value, rest, name, reading->map->objects.count - 1};
}

static bool end_function(struct reading *reading, uint64_t size)
{
    struct stabs_function function = reading->function;
    reading->function = (struct stabs_function){0};
    if (function.name.size == 0 || size == 0)
        return true;
    function.code = bytes_slice(function.code, 0, size);
    reading->map->is_damaged |= function.code.size != size;
    return function.code.size != size || vector_push(&reading->map->functions, function);
}

static bool take_stab(struct reading *reading, const struct macho_entry *entry, struct bytes name)
{
    if (entry->type == STAB_FUNCTION && name.size == 0)
        return end_function(reading, entry->value);
    if (entry->type == STAB_FUNCTION) {
        start_function(reading, entry, name);
        return true;
    }
    reading->is_in_object = entry->type == STAB_OBJECT && name.size;
    if (!reading->is_in_object) {
        reading->source = name;
        return true;
    }
    struct stabs_object object = {.name = name, .source = reading->source, .time = entry->value};
    split_name(&object);
    return vector_push(&reading->map->objects, object);
}

bool stabs_read(const struct macho_image *image, struct stabs_map *map)
{
    *map = (struct stabs_map){0};
    struct reading reading = {.image = image, .map = map};
    struct cursor in = cursor_over(image->symbols, image->swapped);
    uint64_t name_bytes = 0;
    for (struct macho_entry entry; macho_next_entry(image, &in, &entry);) {
        if (entry.type != STAB_FUNCTION && entry.type != STAB_SOURCE && entry.type != STAB_OBJECT)
            continue;
        struct bytes name = macho_entry_name(image, &entry);
        if (!take_stab(&reading, &entry, name))
            return false;
        name_bytes += name.size;
        if (name_bytes > (uint64_t)MOST_MACHO_NAME_PASSES * (image->strings.size + image->symbols.size)) {
            map->is_damaged = true;
            break;
        }
    }
    return vector_sort_by_key(&map->functions);
}

void stabs_free(struct stabs_map *map)
{
    vector_free(&map->objects);
    vector_free(&map->functions);
}
