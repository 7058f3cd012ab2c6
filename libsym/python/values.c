/* A subclass may have any repr, so only the built-in types themselves are spelt. */
#include "libsym/python/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"

#define MORE "..."

enum {
    TYPE_IS_ON_HEAP = 1 << 9,
    /* A dict's or a set's table may be mostly empty, so ever more of it is searched. */
    FIRST_SEARCHED_PLACES = 1024,
    SEARCH_FACTOR = 32,
    LONGEST_PIECE = 128,
    MOST_FLOAT_DIGITS = 17,
    LOWEST_PLAIN_EXPONENT = -4,
    HIGHEST_PLAIN_EXPONENT = 15,
};

struct speller {
    const struct python_runtime *runtime;
    struct buffer *out;
    unsigned depth;
};

static void spell(struct speller speller, uint64_t object);

PRINTF_LIKE(2) static void put(struct speller speller, const char *format, ...)
{
    char text[LONGEST_PIECE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    buffer_add(speller.out, bytes_of_string(text));
}

static uint64_t word_at(struct speller speller, uint64_t address)
{
    return target_word(speller.runtime->target, address);
}

static uint64_t length_of(struct speller speller, uint64_t object)
{
    return word_at(speller, object + speller.runtime->layout.object_length);
}

static bool spell_none(struct speller speller, uint64_t object)
{
    (void)object;
    put(speller, "None");
    return true;
}

static bool spell_bool(struct speller speller, uint64_t object)
{
    struct integer_value value;
    bool ok = object_integer_value(speller.runtime, object, &value);
    if (ok)
        put(speller, "%s", value.magnitude ? "True" : "False");
    return ok;
}

static bool spell_integer(struct speller speller, uint64_t object)
{
    const uint64_t split = UINT64_C(1000000000000000000);
    struct integer_value value;
    if (!object_integer_value(speller.runtime, object, &value))
        return false;
    const char *sign = value.is_negative ? "-" : "";
    if (value.digit_count > READ_DIGITS)
        put(speller, "<int of over %" PRIu64 " bits>", (value.digit_count - 1) * DIGIT_BITS);
    else if (value.magnitude < split)
        put(speller, "%s%" PRIu64, sign, (uint64_t)value.magnitude);
    else
        put(speller, "%s%" PRIu64 "%018" PRIu64, sign, (uint64_t)(value.magnitude / split),
            (uint64_t)(value.magnitude % split));
    return true;
}

/* With the fewest digits that give the number back. */
static bool spell_float(struct speller speller, uint64_t object)
{
    double value;
    if (!target_read(speller.runtime->target, object + speller.runtime->layout.float_value, &value,
                     sizeof value))
        return false;
    if (!isfinite(value)) {
        put(speller, "%f", isnan(value) ? NAN : value);
        return true;
    }
    char text[LONGEST_PIECE];
    int decimals = 0;
    while (snprintf(text, sizeof text, "%.*e", decimals, value) && strtod(text, NULL) != value &&
           decimals < MOST_FLOAT_DIGITS)
        decimals++;
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < LOWEST_PLAIN_EXPONENT || exponent > HIGHEST_PLAIN_EXPONENT)
        put(speller, "%s", text);
    else
        put(speller, "%.*f", MAX(decimals - exponent, 1), value);
    return true;
}

static void put_character(struct speller speller, uint32_t character, bool is_text)
{
    static const char special[] = "\n\r\t\\'";
    const char *found = character && character <= '~' ? strchr(special, (int)character) : NULL;
    uint8_t encoded[sizeof character];
    if (found)
        put(speller, "\\%c", "nrt\\'"[found - special]);
    else if (character < ' ' || (character > '~' && (character <= 0xa0 || !is_text)))
        put(speller, "\\x%02" PRIx32, character);
    else if ((character >= 0xd800 && character <= 0xdfff) || character > 0x10ffff)
        put(speller, "\\u%04" PRIx32, character);
    else
        buffer_add(speller.out, bytes_of(encoded, (size_t)(text_encode_utf8(encoded, character) - encoded)));
}

static bool spell_characters(struct speller speller, struct string_place place, bool is_text)
{
    uint8_t data[MOST_SHOWN_CHARACTERS * sizeof(uint32_t)];
    size_t count = place.size / place.character_size - 1;
    struct bytes shown = bytes_of(data, MIN(count, MOST_SHOWN_CHARACTERS) * place.character_size);
    if (!target_read(speller.runtime->target, place.address, data, shown.size))
        return false;
    put(speller, "%s'", is_text ? "" : "b");
    for (size_t at = 0; at < shown.size; at += place.character_size)
        put_character(speller, (uint32_t)copied_number(shown, at, place.character_size), is_text);
    put(speller, "'%s", count > MOST_SHOWN_CHARACTERS ? MORE : "");
    return true;
}

static bool spell_string(struct speller speller, uint64_t object)
{
    struct string_place place;
    return object_find_characters(speller.runtime, object, &place) && spell_characters(speller, place, true);
}

static bool spell_bytes(struct speller speller, uint64_t object)
{
    struct string_place place = {object + speller.runtime->layout.bytes_data, length_of(speller, object) + 1,
                                 1};
    return spell_characters(speller, place, false);
}

/* `members` are the first of `length`. In a dict they are keys and values in turn. */
static void put_members(struct speller speller, const address_list *members, uint64_t length, bool is_dict)
{
    uint32_t shown = 0;
    uint32_t stride = 1 + is_dict;
    speller.depth++;
    for (; shown < MIN(members->count / stride, MOST_SHOWN_ITEMS) && speller.depth <= DEEPEST_SHOWN_VALUE &&
           speller.out->bytes.count < LONGEST_SHOWN_VALUE;
         shown++) {
        put(speller, "%s", shown ? ", " : "");
        for (uint32_t i = 0; i < stride; i++) {
            put(speller, "%s", i ? ": " : "");
            spell(speller, members->items[shown * stride + i]);
        }
    }
    if (shown < length)
        put(speller, "%s" MORE " %" PRIu64 " %s", shown ? ", " : "", length - shown,
            shown ? "more" : text_plural(length, "item", "items"));
}

static bool spell_sequence(struct speller speller, uint64_t items, uint64_t length, bool is_tuple)
{
    uint64_t first[MOST_SHOWN_ITEMS];
    address_list members = {.items = first, .count = (uint32_t)MIN(length, COUNT_OF(first))};
    if (length && !target_read(speller.runtime->target, items, first, members.count * sizeof *first))
        return false;
    put(speller, is_tuple ? "(" : "[");
    put_members(speller, &members, length, false);
    put(speller, "%s%s", is_tuple && length == 1 ? "," : "", is_tuple ? ")" : "]");
    return true;
}

static bool spell_tuple(struct speller speller, uint64_t object)
{
    return spell_sequence(speller, object + speller.runtime->layout.tuple_items, length_of(speller, object),
                          true);
}

static bool spell_list(struct speller speller, uint64_t object)
{
    return spell_sequence(speller, word_at(speller, object + speller.runtime->layout.list_items),
                          length_of(speller, object), false);
}

static bool lacks_members(uint32_t found, uint64_t length, size_t next_places)
{
    return found < MIN(length, MOST_SHOWN_ITEMS) && next_places <= ALL_ENTRIES;
}

static bool spell_dict(struct speller speller, uint64_t object)
{
    item_list items = {0};
    address_list members = {0};
    bool ok = true;
    for (size_t places = FIRST_SEARCHED_PLACES;
         ok && lacks_members(items.count, length_of(speller, object), places); places *= SEARCH_FACTOR) {
        items.count = 0;
        ok = object_dict_items(speller.runtime, object, places, &items);
    }
    for (uint32_t i = 0; ok && i < MIN(items.count, MOST_SHOWN_ITEMS); i++)
        ok = vector_push(&members, items.items[i].key) && vector_push(&members, items.items[i].value);
    if (ok) {
        put(speller, "{");
        put_members(speller, &members, length_of(speller, object), true);
        put(speller, "}");
    }
    vector_free(&items);
    vector_free(&members);
    return ok;
}

static bool spell_any_set(struct speller speller, uint64_t object, bool is_frozen)
{
    address_list members = {0};
    uint64_t length = word_at(speller, object + speller.runtime->layout.set_length);
    bool ok = true;
    for (size_t places = FIRST_SEARCHED_PLACES; ok && lacks_members(members.count, length, places);
         places *= SEARCH_FACTOR) {
        members.count = 0;
        ok = object_set_members(speller.runtime, object, places, &members);
    }
    if (ok && length == 0) {
        put(speller, "%sset()", is_frozen ? "frozen" : "");
    } else if (ok) {
        put(speller, is_frozen ? "frozenset({" : "{");
        put_members(speller, &members, length, false);
        put(speller, is_frozen ? "})" : "}");
    }
    vector_free(&members);
    return ok;
}

static bool spell_set(struct speller speller, uint64_t object)
{
    return spell_any_set(speller, object, false);
}

static bool spell_frozen_set(struct speller speller, uint64_t object)
{
    return spell_any_set(speller, object, true);
}

/* Each writes nothing if it fails. */
static const struct {
    const char *type;
    bool (*spell)(struct speller speller, uint64_t object);
} spellers[] = {
    {"NoneType", spell_none}, {"bool", spell_bool},   {"int", spell_integer},          {"float", spell_float},
    {"str", spell_string},    {"bytes", spell_bytes}, {"tuple", spell_tuple},          {"list", spell_list},
    {"dict", spell_dict},     {"set", spell_set},     {"frozenset", spell_frozen_set},
};

static void spell(struct speller speller, uint64_t object)
{
    const struct python_layout *layout = &speller.runtime->layout;
    uint64_t type = word_at(speller, object + layout->object_type);
    char name[LONGEST_TYPE_NAME];
    object_type_name(speller.runtime, type, name);
    bool is_built_in = !(word_at(speller, type + layout->type_flags) & TYPE_IS_ON_HEAP);
    for (size_t i = 0; is_built_in && i < COUNT_OF(spellers); i++) {
        if (strcmp(name, spellers[i].type) == 0 && spellers[i].spell(speller, object))
            return;
    }
    put(speller, "<%s at 0x%" PRIx64 ">", *name ? name : "unreadable object", object);
}

void value_spell(const struct python_runtime *runtime, uint64_t object, struct buffer *out)
{
    spell((struct speller){runtime, out, 0}, object);
}
