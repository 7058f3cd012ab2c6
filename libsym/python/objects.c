/* Types, strings and integers. */
#include "libsym/python/objects.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"

enum {
    TYPE_IS_STRING = 1 << 28,
    SMALLEST_PAGE = 4096,
    FIRST_TAGGING_VERSION = 12,
    SIGN_BITS = 3,
    SIGN_NEGATIVE = 2,
    LONGEST_ENCODING = 4,
};

/* The name may end just before a page that is not there. */
bool object_type_name(const struct python_runtime *runtime, uint64_t type, char name[LONGEST_TYPE_NAME])
{
    uint64_t address = target_word(runtime->target, type + runtime->layout.type_name);
    memset(name, 0, LONGEST_TYPE_NAME);
    return target_read(runtime->target, address, name, LONGEST_TYPE_NAME - 1) ||
           target_read(runtime->target, address, name,
                       MIN(LONGEST_TYPE_NAME - 1, SMALLEST_PAGE - address % SMALLEST_PAGE));
}

bool object_is_of_type(const struct python_runtime *runtime, uint64_t object, const char *type_name)
{
    struct target *target = runtime->target;
    char name[LONGEST_TYPE_NAME];
    uint64_t type = target_word(target, object + runtime->layout.object_type);
    if (object_type_name(runtime, type, name))
        return strcmp(name, type_name) == 0;
    /* The names are in the binary, which a core may have lost. Its pointers are not stale, though. */
    return !target->is_live && target_word(target, type + runtime->layout.type_name);
}

bool object_find_characters(const struct python_runtime *runtime, uint64_t object, struct string_place *place)
{
    const struct python_layout *layout = &runtime->layout;
    uint8_t head[128];
    if (MAX(layout->string_state, layout->string_length) + sizeof(uint64_t) > sizeof head ||
        !target_read(runtime->target, object, head, (size_t)layout->string_ascii_data))
        return false;
    struct bytes copy = bytes_of(head, sizeof head);
    uint64_t type = copied_number(copy, layout->object_type, sizeof type);
    uint64_t length = copied_number(copy, layout->string_length, sizeof length);
    uint32_t state = (uint32_t)copied_number(copy, layout->string_state, sizeof state);
    unsigned size = (state & layout->string_kind_mask) >> __builtin_ctz(layout->string_kind_mask);
    if ((size != 1 && size != 2 && size != 4) ||
        !(target_word(runtime->target, type + layout->type_flags) & TYPE_IS_STRING))
        return false;
    uint64_t address = object + layout->string_other_data;
    if (!(state & layout->string_compact_mask))
        address = target_word(runtime->target, address);
    else if (state & layout->string_ascii_mask)
        address = object + layout->string_ascii_data;
    *place = (struct string_place){address, (MIN(length, LONGEST_NAME) + 1) * size, size};
    return true;
}

static uint8_t *put_character(uint8_t *out, uint32_t character)
{
    bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    if (is_escaped_byte) {
        *out = (uint8_t)character;
        return out + 1;
    }
    bool is_invalid = character == 0 || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff);
    return text_encode_utf8(out, is_invalid ? 0xfffd : character);
}

uint32_t object_intern_characters(struct string_table *strings, const struct string_place *place,
                                  const void *data)
{
    size_t count = place->size / place->character_size - 1;
    uint8_t *text = malloc(count * LONGEST_ENCODING + sizeof CUT_MARK);
    if (!text) {
        strings->out_of_memory = true;
        return EMPTY_STRING;
    }
    struct bytes characters = bytes_of(data, place->size);
    uint8_t *end = text;
    for (size_t i = 0; i < count; i++)
        end = put_character(
            end, (uint32_t)copied_number(characters, i * place->character_size, place->character_size));
    if (count == LONGEST_NAME)
        end = (uint8_t *)stpcpy((char *)end, CUT_MARK);
    uint32_t string = string_intern(strings, bytes_of(text, (size_t)(end - text)));
    free(text);
    return string;
}

uint32_t object_intern_string(const struct python_runtime *runtime, uint64_t object,
                              struct string_table *strings)
{
    struct string_place place;
    if (!object_find_characters(runtime, object, &place))
        return NO_INDEX;
    void *data = target_copy(runtime->target, place.address, place.size);
    uint32_t string = data ? object_intern_characters(strings, &place, data) : NO_INDEX;
    free(data);
    return string;
}

bool object_integer_value(const struct python_runtime *runtime, uint64_t object, struct integer_value *value)
{
    uint64_t size = target_word(runtime->target, object + runtime->layout.object_length);
    if (runtime->minor_version >= FIRST_TAGGING_VERSION)
        *value = (struct integer_value){0, size >> SIGN_BITS, size & SIGN_NEGATIVE};
    else
        *value = (struct integer_value){0, (int64_t)size < 0 ? -size : size, (int64_t)size < 0};
    uint32_t digits[READ_DIGITS];
    size_t count = MIN(value->digit_count, READ_DIGITS);
    if (!target_read(runtime->target, object + runtime->layout.integer_digits, digits,
                     count * sizeof digits[0]))
        return false;
    while (count-- > 0)
        value->magnitude = value->magnitude << DIGIT_BITS | digits[count];
    return true;
}

bool object_integer(const struct python_runtime *runtime, uint64_t object, uint64_t *value)
{
    struct integer_value found;
    if (!object_is_of_type(runtime, object, "int") || !object_integer_value(runtime, object, &found) ||
        found.is_negative || found.digit_count > READ_DIGITS || found.magnitude > UINT64_MAX)
        return false;
    *value = (uint64_t)found.magnitude;
    return true;
}
