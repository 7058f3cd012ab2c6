/* Strings and files for tests. */
#include "tests/support/text.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct kept {
    struct kept *next;
    void *memory;
};

static struct kept *volatile all_kept;

void *keep(void *memory)
{
    struct kept *node = malloc(sizeof *node);
    if (!node || !memory)
        abort();
    *node = (struct kept){all_kept, memory};
    all_kept = node;
    return memory;
}

char *text_from_list(const char *format, va_list arguments)
{
    char *result = NULL;
    if (vasprintf(&result, format, arguments) < 0)
        abort();
    return keep(result);
}

char *text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *result = text_from_list(format, arguments);
    va_end(arguments);
    return result;
}

int count_occurrences(const char *haystack, const char *needle)
{
    int count = 0;
    for (const char *at = strstr(haystack, needle); at; at = strstr(at + strlen(needle), needle))
        count++;
    return count;
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *sort_lines(const char *lines)
{
    char **rows = keep(calloc((size_t)count_occurrences(lines, "\n") + 1, sizeof *rows));
    size_t count = 0;
    for (char *rest = keep(strdup(lines)); rest && *rest;)
        rows[count++] = strsep(&rest, "\n");
    qsort(rows, count, sizeof *rows, compare_lines);

    char *sorted = keep(calloc(strlen(lines) + 2, 1));
    char *end = sorted;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, rows[i]), "\n");
    return sorted;
}

char *read_file(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file && fstat(fileno(file), &status) == 0, "cannot read %s", path);
    char *content = keep(calloc((size_t)status.st_size + 1, 1));
    size_t length = fread(content, 1, (size_t)status.st_size, file);
    fclose(file);
    if (size)
        *size = length;
    return content;
}

void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(data, 1, size, file) == size;
    ck_assert_msg(file && fclose(file) == 0 && written, "cannot write %s", path);
}

void write_text(const char *path, const char *content)
{
    write_file(path, content, strlen(content));
}

bool file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

void expect_presence(const char *file, int line, const char *haystack, const char *needle, bool wanted)
{
    ck_assert_msg((strstr(haystack, needle) != NULL) == wanted, "%s:%d: \"%s\" should%s be in:\n%.4000s",
                  file, line, needle, wanted ? "" : " not", haystack);
}

void expect_lines_at(const char *file, int line, const char *actual, const char *expected)
{
    actual = sort_lines(actual);
    expected = sort_lines(expected);
    ck_assert_msg(strcmp(actual, expected) == 0, "%s:%d: expected:\n%.4000sbut got:\n%.4000s", file, line,
                  expected, actual);
}
