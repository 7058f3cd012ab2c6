/* Reads the names of CPython's own files. */
#include "libsym/process/python_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/base/text.h"

enum python_file python_file_named(const char *name)
{
    bool is_library = text_starts_with(name, "lib");
    const char *rest = name + (is_library ? strlen("lib") : 0);
    if (!text_starts_with(rest, "python"))
        return NOT_PYTHON;
    char next = rest[strlen("python")];
    if (next != '\0' && !isdigit((unsigned char)next))
        return NOT_PYTHON;
    return is_library ? PYTHON_LIBRARY : PYTHON_PROGRAM;
}

unsigned python_minor_version(const char *name)
{
    const char *major = strstr(name, "python3.");
    return major ? (unsigned)strtoul(major + strlen("python3."), NULL, 10) : 0;
}
