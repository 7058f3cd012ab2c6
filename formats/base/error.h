/* Failures, as a code for the caller and as text for a person. A function that takes a `struct error` returns
 * -1 or NULL when it has filled it. The functions that fill one return -1, so `return error_set(...)` does
 * both. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_code {
    ERROR_INPUT,  /* it is damaged, or is not what was wanted */
    ERROR_LIMIT,  /* the input may be sound, but is past a limit or of a kind that is not supported */
    ERROR_SYSTEM, /* a system call failed */
    ERROR_MEMORY, /* says nothing against the input, so a caller never skips the input and goes on */
    ERROR_USAGE,  /* the command line, or the arguments of a function of sym.h, are wrong */
};

struct error {
    enum error_code code;
    int number; /* a system call's errno; for the other codes EBADMSG, ENOTSUP, ENOMEM and EINVAL */
    char message[1024];
};

/* Bad input. error_at adds the position in the file. */
PRINTF_LIKE(2) int error_set(struct error *err, const char *format, ...);
PRINTF_LIKE(3) int error_at(struct error *err, uint64_t offset, const char *format, ...);

PRINTF_LIKE(2) int error_limit(struct error *err, const char *format, ...);
PRINTF_LIKE(2) int error_usage(struct error *err, const char *format, ...);

/* Adds what errno says. ENOMEM gives ERROR_MEMORY. */
PRINTF_LIKE(2) int error_system(struct error *err, const char *format, ...);

int error_memory(struct error *err);

/* Puts the file's name before the cause that `err` already holds, and keeps its code. */
int error_in_file(struct error *err, const char *path);

/* Whether the file is not there at all, as against there and unreadable. */
static inline bool error_is_absent(const struct error *err)
{
    return err->number == ENOENT || err->number == ENOTDIR || err->number == ENAMETOOLONG;
}
