/* Steps through JSON that is known to be valid. */
#include "formats/jsontext/jsontext.h"

#include "formats/base/text.h"

enum {
    LONGEST_NUMBER = 63,
    LONGEST_WHOLE_NUMBER = 19,
};

static const uint8_t *end_of_string(const uint8_t *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

/* Its closing bracket is known to come, so the search needs no other bound. */
static const uint8_t *end_of_container(const uint8_t *at)
{
    static const bool is_structural[256] = {
        ['"'] = true, ['['] = true, [']'] = true, ['{'] = true, ['}'] = true};
    for (size_t depth = 0;;) {
        while (!is_structural[*at])
            at++;
        if (*at == '"') {
            at = end_of_string(at);
        } else if (*at == '[' || *at == '{') {
            depth++;
            at++;
        } else if (at++, --depth == 0) {
            return at;
        }
    }
}

struct cursor json_enter(struct bytes value, char bracket)
{
    return cursor_over(json_is(value, bracket) ? bytes_slice(value, 1, value.size - 2) : bytes_of("", 0),
                       false);
}

static bool is_separator(uint8_t byte)
{
    return byte <= ' ' || byte == ',' || byte == ':';
}

bool json_next_item(struct cursor *in, struct bytes *item)
{
    const uint8_t *at = in->at;
    while (at < in->end && is_separator(*at))
        at++;
    const uint8_t *start = at;
    if (at < in->end && *at == '"') {
        at = end_of_string(at);
    } else if (at < in->end && (*at == '[' || *at == '{')) {
        at = end_of_container(at);
    } else {
        while (at < in->end && !is_separator(*at))
            at++;
    }
    in->at = at;
    *item = bytes_of(start, (size_t)(at - start));
    return at > start;
}

bool json_list_items(struct bytes array, json_list *list)
{
    struct bytes item;
    for (struct cursor in = json_enter(array, '['); json_next_item(&in, &item);) {
        if (!vector_push(list, item))
            return false;
    }
    return true;
}

static bool next_member(struct cursor *in, struct json_member *member)
{
    if (!json_next_item(in, &member->key))
        return false;
    member->key = bytes_slice(member->key, 1, member->key.size - 2);
    return json_next_item(in, &member->value);
}

bool json_open_object(struct bytes value, struct arena *arena, struct json_object *object)
{
    VECTOR(struct json_member) members = {0};
    struct json_member member;
    bool ok = true;
    for (struct cursor in = json_enter(value, '{'); ok && next_member(&in, &member);)
        ok = vector_push(&members, member);
    void *copy = ok ? arena_copy(arena, bytes_of(members.items, members.count * sizeof member)) : NULL;
    *object =
        (struct json_object){json_is(value, '{') ? value : bytes_of("", 0), copy, copy ? members.count : 0};
    vector_free(&members);
    return copy != NULL;
}

struct bytes json_get(const struct json_object *object, const char *key)
{
    for (uint32_t i = 0; i < object->count; i++) {
        if (bytes_equal(object->members[i].key, bytes_of_string(key)))
            return object->members[i].value;
    }
    return bytes_of("", 0);
}

struct bytes json_find(struct bytes object, const char *key)
{
    struct json_member member;
    for (struct cursor in = json_enter(object, '{'); next_member(&in, &member);) {
        if (bytes_equal(member.key, bytes_of_string(key)))
            return member.value;
    }
    return bytes_of("", 0);
}

double json_to_number(struct bytes value, double otherwise)
{
    if (value.size == 0 || value.size > LONGEST_NUMBER)
        return otherwise;
    char text[LONGEST_NUMBER + 1];
    *(char *)mempcpy(text, value.data, value.size) = '\0';
    char *end;
    double number = strtod(text, &end);
    return end == text ? otherwise : number;
}

uint64_t json_to_whole(struct bytes value, uint64_t otherwise)
{
    uint64_t whole = 0;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t digit = value.data[i] - '0';
        if (digit > 9 || i == LONGEST_WHOLE_NUMBER)
            return otherwise;
        whole = whole * 10 + digit;
    }
    return value.size ? whole : otherwise;
}

static uint32_t read_code_unit(struct cursor *in)
{
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit << 4 | (uint32_t)hex_digit_value(cursor_u8(in));
    return unit;
}

static uint32_t read_escape(struct cursor *in)
{
    static const char letters[] = "bfnrt";
    uint8_t letter = cursor_u8(in);
    const char *known = strchr(letters, letter);
    if (letter != 'u')
        return known ? (uint8_t) "\b\f\n\r\t"[known - letters] : letter;
    uint32_t high = read_code_unit(in);
    struct cursor ahead = *in;
    if (high >> 10 != 0xd800 >> 10 || !cursor_take(&ahead, "\\u"))
        return high;
    uint32_t low = read_code_unit(&ahead);
    if (low >> 10 != 0xdc00 >> 10)
        return high;
    *in = ahead;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

struct bytes json_to_text(struct bytes value, struct arena *arena)
{
    struct cursor in = json_enter(value, '"');
    if (!memchr(in.at, '\\', cursor_left(&in)))
        return cursor_rest(&in);
    uint8_t *text = arena_allocate(arena, value.size);
    uint8_t *out = text;
    while (text && cursor_left(&in)) {
        uint8_t next = cursor_u8(&in);
        if (next == '\\')
            out = text_encode_utf8(out, read_escape(&in));
        else
            *out++ = next;
    }
    return text ? bytes_of(text, (size_t)(out - text)) : bytes_of("", 0);
}
