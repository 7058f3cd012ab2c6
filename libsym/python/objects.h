/* Reads Python objects out of a target. Any address may be stale or junk, so each is checked for its type,
 * and a function that returns an object gives 0 if it cannot. */
#pragma once

#include "formats/base/string_table.h"
#include "libsym/python/runtime.h"

/* Where a str keeps its characters, with the NUL after them. */
struct string_place {
    uint64_t address;
    size_t size;
    unsigned character_size;
};

struct dict_item {
    uint64_t key;
    uint64_t value;
    uint64_t hash; /* of the key; 0 in a dict whose keys are all strings */
};

typedef VECTOR(struct dict_item) item_list;
typedef VECTOR(uint64_t) address_list;

/* An unsigned number of up to 8 bytes in a copy of an object; 0 if it lies outside. */
static inline uint64_t copied_number(struct bytes copy, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    struct cursor in = cursor_over(bytes_from(copy, offset), false);
    cursor_copy(&in, &value, size);
    return value;
}

enum {
    LONGEST_TYPE_NAME = 64,
    ALL_ENTRIES = 1 << 20,
};

/* A longer name is cut. False, with an empty name, if it cannot be read. */
bool object_type_name(const struct python_runtime *runtime, uint64_t type, char name[LONGEST_TYPE_NAME]);

bool object_is_of_type(const struct python_runtime *runtime, uint64_t object, const char *type_name);

bool object_find_characters(const struct python_runtime *runtime, uint64_t object,
                            struct string_place *place);

/* Interns characters that were read from `place`, as UTF-8. A byte that a file name escaped is that byte
 * again. */
uint32_t object_intern_characters(struct string_table *strings, const struct string_place *place,
                                  const void *data);

/* Both of those. NO_INDEX if it is not a str. */
uint32_t object_intern_string(const struct python_runtime *runtime, uint64_t object,
                              struct string_table *strings);

/* Of an int: how many digits of DIGIT_BITS it has, and the value of the lowest three. */
enum {
    DIGIT_BITS = 30,
    READ_DIGITS = 3,
};

struct integer_value {
    unsigned __int128 magnitude;
    uint64_t digit_count;
    bool is_negative;
};

bool object_integer_value(const struct python_runtime *runtime, uint64_t object, struct integer_value *value);

/* False unless it is an int from 0 to 2^64 - 1. */
bool object_integer(const struct python_runtime *runtime, uint64_t object, uint64_t *value);

/* These two append what is in the first `most` places of the table, and return false if they cannot. */
bool object_dict_items(const struct python_runtime *runtime, uint64_t dict, size_t most, item_list *items);
bool object_set_members(const struct python_runtime *runtime, uint64_t set, size_t most,
                        address_list *members);

/* `name` is short and ASCII. */
uint64_t object_dict_value(const struct python_runtime *runtime, uint64_t dict, const char *name);

/* Of an instance of a class that is written in Python. */
uint64_t object_attribute(const struct python_runtime *runtime, uint64_t object, const char *name);
