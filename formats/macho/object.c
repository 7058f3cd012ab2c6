/* Finds an object's functions by name, and compares them with their linked copies. */
#include "formats/macho/object.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"

/* ThinLTO adds this and a number to a local name that it exports, and Apple's linker takes them off again. */
#define PROMOTION_MARK ".llvm."

enum name_scope {
    WHOLE_NAME,
    NAME_BEFORE_PROMOTION,
};

static struct bytes name_in_scope(struct bytes name, enum name_scope scope)
{
    const uint8_t *mark = scope == NAME_BEFORE_PROMOTION
                              ? memmem(name.data, name.size, PROMOTION_MARK, strlen(PROMOTION_MARK))
                              : NULL;
    return mark ? bytes_of(name.data, (size_t)(mark - name.data)) : name;
}

static bool index_symbol(struct macho_object *object, uint32_t row)
{
    struct bytes name = object->symbols.items[row].name;
    struct bytes start = name_in_scope(name, NAME_BEFORE_PROMOTION);
    return index_map_put(&object->by_name, index_hash_bytes(name), WHOLE_NAME, row) &&
           (start.size == name.size ||
            index_map_put(&object->by_name, index_hash_bytes(start), NAME_BEFORE_PROMOTION, row));
}

static int list_symbols(struct macho_object *object, struct error *err)
{
    const struct macho_image *image = &object->image;
    struct cursor in = cursor_over(image->symbols, image->swapped);
    uint64_t name_bytes = 0;
    for (struct macho_symbol symbol; macho_next_symbol(image, &in, &symbol);) {
        name_bytes += symbol.name.size;
        if (name_bytes > (uint64_t)MOST_MACHO_NAME_PASSES * image->contents.size)
            return error_limit(err, "has symbols whose names are past the limit");
        if (!vector_push(&object->symbols, symbol))
            return error_memory(err);
    }
    bool ok = vector_sort_by_key(&object->symbols);
    for (uint32_t i = 0; ok && i < object->symbols.count; i++)
        ok = index_symbol(object, i);
    return ok ? 0 : error_memory(err);
}

int macho_object_open(struct macho_object *object, struct bytes contents, struct error *err)
{
    *object = (struct macho_object){0};
    if (macho_is_macho(contents) && macho_image_open(&object->image, contents, err))
        return -1;
    if (!object->image.is_object)
        return error_set(err, "is not a Mach-O object file");
    if (list_symbols(object, err))
        return -1;
    return macho_list_patches(object) ? 0 : error_memory(err);
}

void macho_object_close(struct macho_object *object)
{
    macho_image_close(&object->image);
    vector_free(&object->symbols);
    vector_free(&object->patches);
    index_map_free(&object->by_name);
}

static const struct macho_symbol *find_symbol(const struct macho_object *object, struct bytes name)
{
    uint64_t hash = index_hash_bytes(name);
    for (enum name_scope scope = WHOLE_NAME; scope <= NAME_BEFORE_PROMOTION; scope++) {
        uint32_t row = index_map_get(&object->by_name, hash, scope);
        if (row != NO_INDEX && bytes_equal(name_in_scope(object->symbols.items[row].name, scope), name))
            return &object->symbols.items[row];
    }
    return NULL;
}

/* A linker cuts a section into functions at its symbols. */
static bool may_have_size(const struct macho_object *object, const struct macho_symbol *symbol, uint64_t size)
{
    uint64_t room = symbol->section->address + symbol->section->size - symbol->address;
    if (size >= room)
        return size == room;
    uint64_t end = symbol->address + size;
    return object->symbols.items[vector_count_up_to(&object->symbols, end) - 1].address == end;
}

static bool has_code(const struct macho_object *object, const struct macho_symbol *symbol, struct bytes code)
{
    uint64_t start = symbol->address;
    struct bytes own =
        bytes_from(macho_section_bytes(&object->image, symbol->section), start - symbol->section->address);
    uint64_t done = 0;
    uint32_t before = vector_count_up_to(&object->patches, start);
    if (before && object->patches.items[before - 1].end > start)
        done = object->patches.items[before - 1].end - start;
    for (uint32_t i = before; done < code.size; i++) {
        bool is_last = i == object->patches.count;
        uint64_t size = (is_last ? code.size : MIN(code.size, object->patches.items[i].start - start)) - done;
        if (!bytes_equal(bytes_slice(own, done, size), bytes_slice(code, done, size)))
            return false;
        done = is_last ? code.size : object->patches.items[i].end - start;
    }
    return true;
}

enum macho_fit macho_object_find(const struct macho_object *object, const struct stabs_function *function,
                                 uint64_t *address)
{
    const struct macho_symbol *symbol = find_symbol(object, function->name);
    if (!symbol)
        return MACHO_LACKS_NAME;
    *address = symbol->address;
    if (!may_have_size(object, symbol, function->code.size))
        return MACHO_HAS_OTHER_SIZE;
    return has_code(object, symbol, function->code) ? MACHO_FITS : MACHO_HAS_OTHER_CODE;
}
