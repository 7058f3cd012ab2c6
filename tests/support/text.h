/* Strings and files for tests. Every result lives until the test ends, and every failure fails the test. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns `memory`, which must not be null, and keeps it reachable so that it is no leak. */
void *keep(void *memory) __attribute__((returns_nonnull));

char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *text_from_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
int count_occurrences(const char *haystack, const char *needle);
char *sort_lines(const char *lines);

/* The content ends in an extra NUL. `size` may be null. */
char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *content);
bool file_exists(const char *path);

#define expect_contains(haystack, needle) expect_presence(__FILE__, __LINE__, haystack, needle, true)
#define expect_lacks(haystack, needle) expect_presence(__FILE__, __LINE__, haystack, needle, false)
void expect_presence(const char *file, int line, const char *haystack, const char *needle, bool wanted);

/* Compares two texts, whatever the order of their lines. */
#define expect_lines(actual, expected) expect_lines_at(__FILE__, __LINE__, actual, expected)
void expect_lines_at(const char *file, int line, const char *actual, const char *expected);
