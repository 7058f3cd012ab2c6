/* String escaping for streamed JSON, and conveniences over cJSON. */
#include "formats/base/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/base/text.h"

static size_t plain_length(struct bytes text)
{
    size_t length = 0;
    while (length < text.size && text.data[length] >= ' ' && text.data[length] <= '~' &&
           text.data[length] != '"' && text.data[length] != '\\')
        length++;
    return length;
}

/* Returns how many bytes it took. */
static size_t write_special(struct sink *out, struct bytes text)
{
    uint32_t character;
    size_t length = text_decode_utf8(text, &character);
    if (length == 0) {
        sink_text(out, REPLACEMENT_CHARACTER);
        return 1;
    }
    if (character == '"' || character == '\\')
        sink_format(out, "\\%c", (char)character);
    else if (character < 0xa0)
        sink_format(out, "\\u%04x", character);
    else
        sink_write(out, bytes_of(text.data, length));
    return length;
}

void json_write_string(struct sink *out, struct bytes text)
{
    sink_character(out, '"');
    while (text.size) {
        size_t length = plain_length(text);
        if (length)
            sink_write(out, bytes_of(text.data, length));
        else
            length = write_special(out, text);
        text = bytes_from(text, length);
    }
    sink_character(out, '"');
}

void json_write_tree(struct sink *out, cJSON *tree, bool is_indented)
{
    char *text = is_indented ? cJSON_Print(tree) : cJSON_PrintUnformatted(tree);
    if (text)
        sink_text(out, text);
    else
        out->failure = ENOMEM;
    sink_text(out, is_indented ? "\n" : "");
    cJSON_free(text);
    cJSON_Delete(tree);
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    struct arena arena = {0};
    if (!cJSON_AddStringToObject(object, key, text_printable(&arena, bytes_of_string(text))) && object)
        object->type = cJSON_Invalid; /* so that the tree cannot be printed without it */
    arena_free(&arena);
}

void json_add_count(cJSON *object, const char *key, uint64_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    cJSON_AddRawToObject(object, key, digits);
}

void json_increase_count(cJSON *item, uint64_t more)
{
    char *digits;
    if (asprintf(&digits, "%" PRIu64, (uint64_t)strtoull(item->valuestring, NULL, 10) + more) < 0)
        return;
    free(item->valuestring);
    item->valuestring = digits;
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    if (cJSON_AddItemToArray(array, object))
        return object;
    cJSON_Delete(object);
    return NULL;
}

const cJSON *json_item(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const cJSON *json_first(const cJSON *object, const char *key)
{
    const cJSON *list = json_item(object, key);
    return list ? list->child : NULL;
}

const char *json_text(const cJSON *object, const char *key)
{
    const cJSON *item = json_item(object, key);
    return item && item->valuestring ? item->valuestring : "";
}
