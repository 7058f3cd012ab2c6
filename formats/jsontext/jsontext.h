/* Reads JSON in place, for files too large for a tree: a value is just its text. Check the whole text once;
 * the other functions then take any value from it, and treat an absent one (no bytes) like null. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/vector.h"

typedef VECTOR(struct bytes) json_list;

struct json_member {
    struct bytes key; /* without its quotes, and not unescaped */
    struct bytes value;
};

/* A zeroed one has no members. */
struct json_object {
    struct bytes text;
    struct json_member *members;
    uint32_t count;
};

/* Sets `value` to the text's one value, without the white space around it. */
int json_check(struct bytes text, struct bytes *value, struct error *err);

/* A cursor over the value's items; at its end unless the value opens with `bracket`. */
struct cursor json_enter(struct bytes value, char bracket);

/* False at the end. */
bool json_next_item(struct cursor *in, struct bytes *item);

/* The same item, or an absent one at the end. */
static inline struct bytes json_take_item(struct cursor *in)
{
    struct bytes item;
    json_next_item(in, &item);
    return item;
}

/* Appends the array's items. False when memory runs out. */
bool json_list_items(struct bytes array, json_list *list);

/* Lists the members, so that look-ups do not pass over large values again. False when memory runs out. */
bool json_open_object(struct bytes value, struct arena *arena, struct json_object *object);

struct bytes json_get(const struct json_object *object, const char *key);

/* json_get, for a small object that is not worth opening. */
struct bytes json_find(struct bytes object, const char *key);

static inline bool json_is(struct bytes value, char first)
{
    return value.size && value.data[0] == (uint8_t)first;
}

/* These return `otherwise` for a value of another kind. */
double json_to_number(struct bytes value, double otherwise);
uint64_t json_to_whole(struct bytes value, uint64_t otherwise);

/* NO_INDEX for anything but a whole number below that. */
static inline uint32_t json_to_index(struct bytes value)
{
    uint64_t whole = json_to_whole(value, NO_INDEX);
    return whole < NO_INDEX ? (uint32_t)whole : NO_INDEX;
}

/* A string's content, which is in `arena` if it had escapes. Empty for other values, or without memory. */
struct bytes json_to_text(struct bytes value, struct arena *arena);
