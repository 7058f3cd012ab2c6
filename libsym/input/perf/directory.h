/* The directories that `perf record --threads` and `--kcore` write. */
#pragma once

#include "libsym/input/inputs.h"

/* The file of a directory that has the header. The other records are in data.0, data.1 and so on. */
#define DIRECTORY_MAIN_FILE "data"

/* Sets the input's `directory` to the one that `main_path` is in, and maps its parts if it has any. */
int directory_open(struct input *input, const char *main_path, struct error *err);
