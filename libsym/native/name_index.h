/* Look-ups that profiles never need: the addresses of a name, and the variable at an address. Addresses are
 * the file's own. */
#pragma once

#include "libsym/native/binary.h"

struct named_address {
    uint64_t key;
    struct bytes name;
    uint64_t address;
    bool is_exported;
    bool is_old_version;
};

/* Set `binary` in a zeroed one. Each table is made when it is first needed. */
struct name_index {
    struct binary *binary;
    VECTOR(struct named_address) functions; /* by key */
    bool has_functions;
    symbol_table variables;
    bool has_variables;
    bool out_of_memory; /* stays set */
};

/* The function of that name that follows `previous`, or the first if that is NULL; NULL after the last.
 * Aliases count, and one function may come twice. */
const struct named_address *name_index_next(struct name_index *index, struct bytes name,
                                            const struct named_address *previous);

/* NULL if none covers the address. Only ELF files have any. */
const struct symbol *name_index_variable(struct name_index *index, uint64_t address);

void name_index_free(struct name_index *index);
