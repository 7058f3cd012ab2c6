/* Failures as text for a person. A function that takes a `struct error` returns -1 or NULL when it has
 * filled it. Each function here returns -1, so that `return error_set(...)` does both. */
#pragma once

#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    char message[1024];
};

PRINTF_LIKE(2) int error_set(struct error *err, const char *format, ...);

/* Adds the position in the file. */
PRINTF_LIKE(3) int error_at(struct error *err, uint64_t offset, const char *format, ...);

/* Adds what errno says. */
PRINTF_LIKE(2) int error_system(struct error *err, const char *format, ...);

int error_memory(struct error *err);

/* Puts the file's name before the cause that `err` already holds. */
int error_in_file(struct error *err, const char *path);
