/* Formats error messages. */
#include "formats/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int error_set(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return -1;
}

int error_at(struct error *err, uint64_t offset, const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    return error_set(err, "%s (at byte %" PRIu64 ")", cause.message, offset);
}

int error_system(struct error *err, const char *format, ...)
{
    char buffer[128];
    const char *reason = strerror_r(errno, buffer, sizeof buffer);
    struct error action;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action.message, sizeof action.message, format, arguments);
    va_end(arguments);
    return error_set(err, "%s: %s", action.message, reason);
}

int error_memory(struct error *err)
{
    return error_set(err, "out of memory");
}

int error_in_file(struct error *err, const char *path)
{
    struct error cause = *err;
    return error_set(err, "%s: %s", path, cause.message);
}
