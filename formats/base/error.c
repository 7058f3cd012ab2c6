/* Fills errors. */
#include "formats/base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* For the body of a function whose last named parameter is `format`. */
#define FILL(err, new_code, new_number, format)                                                              \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        vsnprintf((err)->message, sizeof(err)->message, (format), arguments);                                \
        va_end(arguments);                                                                                   \
        (err)->code = (new_code);                                                                            \
        (err)->number = (new_number);                                                                        \
    } while (0)

PRINTF_LIKE(4) static int fail(struct error *err, enum error_code code, int number, const char *format, ...)
{
    FILL(err, code, number, format);
    return -1;
}

int error_set(struct error *err, const char *format, ...)
{
    FILL(err, ERROR_INPUT, EBADMSG, format);
    return -1;
}

int error_at(struct error *err, uint64_t offset, const char *format, ...)
{
    struct error cause;
    FILL(&cause, ERROR_INPUT, EBADMSG, format);
    return error_set(err, "%s (at byte %" PRIu64 ")", cause.message, offset);
}

int error_limit(struct error *err, const char *format, ...)
{
    FILL(err, ERROR_LIMIT, ENOTSUP, format);
    return -1;
}

int error_usage(struct error *err, const char *format, ...)
{
    FILL(err, ERROR_USAGE, EINVAL, format);
    return -1;
}

int error_system(struct error *err, const char *format, ...)
{
    int number = errno;
    char buffer[128];
    struct error action;
    FILL(&action, number == ENOMEM ? ERROR_MEMORY : ERROR_SYSTEM, number, format);
    return fail(err, action.code, number, "%s: %s", action.message,
                strerror_r(number, buffer, sizeof buffer));
}

int error_memory(struct error *err)
{
    return fail(err, ERROR_MEMORY, ENOMEM, "out of memory");
}

int error_in_file(struct error *err, const char *path)
{
    struct error cause = *err;
    return fail(err, cause.code, cause.number, "%s: %s", path, cause.message);
}
