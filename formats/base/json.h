/* JSON that stays valid whatever bytes a name holds: bad UTF-8 becomes U+FFFD. */
#pragma once

#include <cJSON.h>

#include "formats/base/sink.h"

/* Streams a quoted string. */
void json_write_string(struct sink *out, struct bytes text);

/* Streams a tree and deletes it. An indented one ends its line. A NULL tree, as cJSON gives without memory,
 * fails the sink. */
void json_write_tree(struct sink *out, cJSON *tree, bool is_indented);

/* Adds text that came from outside, in its printable form. */
void json_add_text(cJSON *object, const char *key, const char *text);

/* Adds an integer exactly, also past 2^53. */
void json_add_count(cJSON *object, const char *key, uint64_t count);

/* Adds to an item that json_add_count made. */
void json_increase_count(cJSON *item, uint64_t more);

cJSON *json_append_object(cJSON *array);

/* An object's member, the first item of a member, and its text or digits. What is absent is NULL or empty. */
const cJSON *json_item(const cJSON *object, const char *key);
const cJSON *json_first(const cJSON *object, const char *key);
const char *json_text(const cJSON *object, const char *key);
