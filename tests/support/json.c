/* Reads the tools' JSON. */
#include "tests/support/json.h"

#include "tests/support/bytes.h"
#include "tests/support/text.h"

#include <check.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static char *read_unzipped(const char *path)
{
    gzFile file = gzopen(path, "rb");
    ck_assert_msg(file, "cannot read %s", path);
    struct bytes content = {0};
    char block[4096];
    int length;
    while ((length = gzread(file, block, sizeof block)) > 0)
        bytes_append(&content, block, (size_t)length);
    ck_assert_msg(gzclose(file) == Z_OK && length == 0, "%s is damaged", path);
    bytes_fill(&content, 0, 1);
    return (char *)content.data;
}

static bool is_utf8(char *content)
{
    size_t size = strlen(content);
    size_t room = size * sizeof(uint32_t) + 1;
    char *converted = keep(malloc(room));
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    iconv(converter, &content, &size, &converted, &room);
    iconv_close(converter);
    return size == 0;
}

/* cJSON accepts these, and browsers do not. */
static bool has_raw_control_in_string(const char *content)
{
    bool in_string = false;
    for (const char *at = content; *at; at++) {
        if (in_string && (unsigned char)*at < ' ')
            return true;
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
    }
    return false;
}

const cJSON *json_read(const char *file)
{
    char *content = read_unzipped(file);
    ck_assert_msg(is_utf8(content), "%s is not UTF-8", file);
    ck_assert_msg(!has_raw_control_in_string(content), "%s has a raw control character", file);
    cJSON *root = cJSON_ParseWithOpts(content, NULL, true);
    ck_assert_msg(root, "%s is not JSON near: %.60s", file, cJSON_GetErrorPtr());
    return keep(root);
}

static const cJSON *follow(const cJSON *value, const char *path, cJSON_bool (*has_type)(const cJSON *))
{
    for (char *rest = keep(strdup(path)); value && rest;) {
        const char *step = strsep(&rest, ".");
        value = cJSON_IsArray(value) ? cJSON_GetArrayItem(value, (int)strtol(step, NULL, 10))
                                     : cJSON_GetObjectItemCaseSensitive(value, step);
    }
    if (!value || (has_type && !has_type(value)))
        ck_abort_msg("%s is %s", path, value ? "of the wrong type" : "missing");
    return value;
}

/* The value at the path that the calling function's variable arguments spell. */
#define FOLLOW_ARGUMENTS(has_type)                                                                           \
    ({                                                                                                       \
        va_list arguments;                                                                                   \
        va_start(arguments, path);                                                                           \
        const char *whole_path = text_from_list(path, arguments);                                            \
        va_end(arguments);                                                                                   \
        follow(root, whole_path, has_type);                                                                  \
    })

const cJSON *json_at(const cJSON *root, const char *path, ...)
{
    return FOLLOW_ARGUMENTS(NULL);
}

const char *json_string(const cJSON *root, const char *path, ...)
{
    return FOLLOW_ARGUMENTS(cJSON_IsString)->valuestring;
}

double json_number(const cJSON *root, const char *path, ...)
{
    return FOLLOW_ARGUMENTS(cJSON_IsNumber)->valuedouble;
}

int json_integer(const cJSON *root, const char *path, ...)
{
    return FOLLOW_ARGUMENTS(cJSON_IsNumber)->valueint;
}

int json_length(const cJSON *root, const char *path, ...)
{
    return cJSON_GetArraySize(FOLLOW_ARGUMENTS(cJSON_IsArray));
}

const char *warning_codes(const cJSON *report)
{
    const char *codes = "";
    for (int i = 0; i < json_length(report, "warnings"); i++)
        codes = text("%s%s%s", codes, i > 0 ? " " : "", json_string(report, "warnings.%d.code", i));
    return codes;
}

const char *warning_message(const cJSON *report, const char *code)
{
    for (int i = 0; i < json_length(report, "warnings"); i++) {
        if (strcmp(json_string(report, "warnings.%d.code", i), code) == 0)
            return json_string(report, "warnings.%d.message", i);
    }
    ck_abort_msg("no warning %s among: %s", code, warning_codes(report));
}
