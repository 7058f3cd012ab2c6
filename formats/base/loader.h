/* Loads a library that most runs do not need. Its user lists the functions in a macro, and they keep the
 * types that the library's own header gives them:
 *
 *     #define FUNCTIONS(X) X(archive_read_new) X(archive_free)
 *     struct library { FUNCTIONS(LOADER_FIELD) } library;
 *     if (LOADER_OPEN("libarchive.so.13", FUNCTIONS, &library, err) == 0)
 *         library.archive_free(library.archive_read_new());
 */
#pragma once

#include <stddef.h>

#include "formats/base/error.h"

#define LOADER_FIELD(name) __typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */
#define LOADER_NAME(name) #name,
#define LOADER_OPEN(soname, LIST, table, err)                                                                \
    loader_open(soname, (const char *const[]){LIST(LOADER_NAME) NULL}, table, err)

/* Fills `table` with a pointer for each name, or fails. A library is never unloaded, since it may have left
 * handlers for exit, so a second call is cheap. */
int loader_open(const char *soname, const char *const *names, void *table, struct error *err);
