/* Reads the tools' JSON. A path is keys and indexes joined by dots; a missing value fails the test. */
#pragma once

#include <cjson/cJSON.h>

/* The file may be gzipped. It must be valid UTF-8, with no raw control character in a string. */
const cJSON *json_read(const char *file);

#define PATH_FORMAT __attribute__((format(printf, 2, 3)))
const cJSON *json_at(const cJSON *root, const char *path, ...) PATH_FORMAT;
const char *json_string(const cJSON *root, const char *path, ...) PATH_FORMAT;
double json_number(const cJSON *root, const char *path, ...) PATH_FORMAT;
int json_integer(const cJSON *root, const char *path, ...) PATH_FORMAT;
int json_length(const cJSON *root, const char *path, ...) PATH_FORMAT;

/* The codes of a report's warnings, in order, joined by spaces. */
const char *warning_codes(const cJSON *report);
const char *warning_message(const cJSON *report, const char *code);
