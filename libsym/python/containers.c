/* Dicts, sets and the attributes of instances. */
#include <sys/param.h>

#include "libsym/python/objects.h"

enum {
    LONGEST_KEY = 32,
    WORD = sizeof(uint64_t),
    KEYS_OF_ANY_TYPE = 0,
    OLD_KEYS_SIZE = WORD, /* where the size of the index is, before 3.11 */
    TYPE_HAS_INLINE_VALUES = 1 << 2,
    TYPE_HAS_MANAGED_DICT = 1 << 4,
};

static uint64_t index_size(const struct python_runtime *runtime, uint64_t keys)
{
    if (runtime->layout.keys_index_log_size)
        return UINT64_C(1) << target_number(runtime->target, keys + runtime->layout.keys_index_log_size, 1) %
                                  64;
    uint64_t slots = target_word(runtime->target, keys + OLD_KEYS_SIZE);
    if (slots <= UINT8_MAX)
        return slots;
    return slots * (slots <= UINT16_MAX ? sizeof(uint16_t) : sizeof(uint32_t));
}

/* An entry ends in its key and its value. Instances share their keys, and then have `values` of their own. */
static bool read_entries(const struct python_runtime *runtime, uint64_t keys, uint64_t values, size_t most,
                         item_list *items)
{
    const struct python_layout *layout = &runtime->layout;
    struct target *target = runtime->target;
    uint64_t count = target_word(target, keys + layout->keys_count);
    count = MIN(count, most);
    bool has_hashes =
        !layout->keys_kind || target_number(target, keys + layout->keys_kind, 1) == KEYS_OF_ANY_TYPE;
    size_t stride = 2 + has_hashes;
    uint64_t *entries =
        target_copy(target, keys + layout->keys_index + index_size(runtime, keys), count * stride * WORD);
    uint64_t *own = values ? target_copy(target, values + layout->values_items, count * WORD) : NULL;
    bool ok = entries && (own || !values);
    for (size_t i = 0; ok && i < count; i++) {
        const uint64_t *pair = &entries[i * stride + has_hashes];
        struct dict_item item = {pair[0], own ? own[i] : pair[1], has_hashes ? pair[-1] : 0};
        ok = !item.key || !item.value || vector_push(items, item);
    }
    free(entries);
    free(own);
    return ok;
}

bool object_dict_items(const struct python_runtime *runtime, uint64_t dict, size_t most, item_list *items)
{
    return object_is_of_type(runtime, dict, "dict") &&
           read_entries(runtime, target_word(runtime->target, dict + runtime->layout.dict_keys),
                        target_word(runtime->target, dict + runtime->layout.dict_values), most, items);
}

/* An entry is a member and its hash, which is -1 where a member was removed. */
bool object_set_members(const struct python_runtime *runtime, uint64_t set, size_t most,
                        address_list *members)
{
    struct target *target = runtime->target;
    uint64_t mask = target_word(target, set + runtime->layout.set_mask);
    mask = MIN(mask, most - 1);
    uint64_t table = target_word(target, set + runtime->layout.set_table);
    uint64_t *entries = target_copy(target, table, 2 * (mask + 1) * WORD);
    bool ok = entries != NULL;
    for (size_t i = 0; ok && i <= mask; i++)
        ok = !entries[2 * i] || entries[2 * i + 1] == UINT64_MAX || vector_push(members, entries[2 * i]);
    free(entries);
    return ok;
}

/* Frees the items. */
static uint64_t take_value_named(const struct python_runtime *runtime, item_list *items, const char *name)
{
    char text[LONGEST_KEY];
    size_t size = MIN(strlen(name) + 1, sizeof text);
    uint64_t value = 0;
    for (uint32_t i = 0; !value && i < items->count; i++) {
        uint64_t key = items->items[i].key;
        struct string_place place;
        if (target_read(runtime->target, key + runtime->layout.string_ascii_data, text, size) &&
            memcmp(text, name, size) == 0 && object_find_characters(runtime, key, &place) &&
            place.size == size)
            value = items->items[i].value;
    }
    vector_free(items);
    return value;
}

uint64_t object_dict_value(const struct python_runtime *runtime, uint64_t dict, const char *name)
{
    item_list items = {0};
    object_dict_items(runtime, dict, ALL_ENTRIES, &items);
    return take_value_named(runtime, &items, name);
}

/* An instance gets a dict only once it is asked for one. Until then its values are beside it, in a place that
 * each version chose anew. `slot` is what the dict's place holds. */
static uint64_t values_without_dict(const struct python_runtime *runtime, uint64_t object, uint64_t type,
                                    uint64_t slot)
{
    const struct python_layout *layout = &runtime->layout;
    if (runtime->minor_version == 11)
        return target_word(runtime->target, object + layout->object_managed_dict - WORD);
    if (runtime->minor_version == 12)
        return slot & 1 ? slot + 1 : 0;
    if (slot || !(target_word(runtime->target, type + layout->type_flags) & TYPE_HAS_INLINE_VALUES))
        return 0;
    return object + target_word(runtime->target, type + layout->type_basic_size);
}

uint64_t object_attribute(const struct python_runtime *runtime, uint64_t object, const char *name)
{
    const struct python_layout *layout = &runtime->layout;
    struct target *target = runtime->target;
    uint64_t type = target_word(target, object + layout->object_type);
    if (!layout->object_managed_dict ||
        !(target_word(target, type + layout->type_flags) & TYPE_HAS_MANAGED_DICT)) {
        uint64_t offset = target_word(target, type + layout->type_dict_offset);
        return object_dict_value(runtime, target_word(target, object + offset), name);
    }
    uint64_t slot = target_word(target, object + layout->object_managed_dict);
    uint64_t values = values_without_dict(runtime, object, type, slot);
    if (!values)
        return object_dict_value(runtime, slot, name);
    item_list items = {0};
    read_entries(runtime, target_word(target, type + layout->type_shared_keys), values, ALL_ENTRIES, &items);
    return take_value_named(runtime, &items, name);
}
