/* Parsers for the ways in which runtimes spell a function. Each takes what follows its rule's prefix, and
 * returns false if that does not have its runtime's shape. */
#pragma once

#include "formats/base/cursor.h"

struct name_parts {
    struct bytes shown;    /* starts as the whole text */
    struct bytes spelling; /* the text less its tier mark; starts as the whole text */
    struct bytes file;
    uint32_t line;
    uint32_t column;
    const char *tier; /* one of our own strings, or NULL */
};

bool parse_python_name(struct bytes text, struct name_parts *parts);
bool parse_v8_name(struct bytes text, struct name_parts *parts);
bool parse_java_name(struct bytes text, struct name_parts *parts);
bool parse_dotnet_name(struct bytes text, struct name_parts *parts);
bool parse_php_trace_name(struct bytes text, struct name_parts *parts);
bool parse_php_function_name(struct bytes text, struct name_parts *parts);
bool parse_ruby_name(struct bytes text, struct name_parts *parts);
bool parse_erlang_name(struct bytes text, struct name_parts *parts);
bool parse_julia_name(struct bytes text, struct name_parts *parts);
