/* What the Breakpad source offers beside its row of the table. A symbol file either stands in for a binary
 * that is gone, as BINARY_OWN, or adds to an open one, as BINARY_BREAKPAD. */
#pragma once

#include "formats/base/file.h"
#include "formats/breakpad/breakpad.h"
#include "libsym/native/search.h"

struct breakpad_source {
    struct mapped_file mapped;
    struct breakpad_header header;
    struct breakpad_file file;
    bool is_indexed;
    bool out_of_memory;
};

/* Lists the records on the first call. NULL when memory runs out. */
struct breakpad_file *breakpad_file_of(struct binary *binary);

/* The id that the binary's symbol file has, or that it has itself. It may be empty. */
struct breakpad_id breakpad_id_of(const struct binary *binary);

bool breakpad_stands_in(const struct binary *binary);

/* Readies a symbol file that was opened in place of that module's binary. It fails if the module's addresses
 * are offsets in the binary's file, and the symbol file does not settle where those are. */
int breakpad_stand_in(struct binary *binary, const struct module_identity *identity, struct error *err);

bool breakpad_add_symbols(struct binary *binary);

/* Warns of any damage that was met so far, and says whether there was some. `binary` may be NULL. */
bool breakpad_warn(const struct binary *binary, const char *subject, struct report *report);

enum breakpad_places {
    BREAKPAD_IN_STORES, /* only at the paths that follow from the name and the id */
    BREAKPAD_ANYWHERE,
};

/* Opens a symbol file in place of the module's binary, and adds to what `search` says of failures. */
bool breakpad_seek_stand_in(struct search *search, const struct module_identity *identity,
                            enum breakpad_places places, struct binary *binary);

/* Adds a symbol file to a binary that lacks what one would give. */
void breakpad_seek_for(struct finder *finder, struct binary *binary);
