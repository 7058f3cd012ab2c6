/* Tells CPython's own files by their names: python3.13, libpython3.13.so.1.0 and the like. */
#pragma once

#include <stdbool.h>

enum python_file {
    NOT_PYTHON,
    PYTHON_PROGRAM,
    PYTHON_LIBRARY,
};

enum python_file python_file_named(const char *name);

/* Of such a file: 13 for python3.13. 0 if the name does not say. */
unsigned python_minor_version(const char *name);
