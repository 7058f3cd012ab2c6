/* Names by address. Push symbols, then finish once. A zeroed table is empty. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/vector.h"

struct symbol {
    uint64_t address;
    uint64_t size;
    struct bytes name; /* mangled; its owner outlives the table */
    const char *file;  /* likewise; or NULL */
    uint32_t rank;     /* of two names for one address, the higher is shown, or else the later pushed */
    uint32_t outer;    /* the symbol that this one lies within, or NO_INDEX; set on finishing */
};

typedef VECTOR(struct symbol) symbol_table;

/* False when memory runs out. */
bool symbol_table_finish(symbol_table *table);

/* The innermost symbol that covers `address`, or NULL: never a neighbour. */
const struct symbol *symbol_table_find(const symbol_table *table, uint64_t address);
