/* The debug map. Apple's linker leaves DWARF in the object files, and lists in the symbol table, as stabs,
 * which object each function came from. */
#pragma once

#include "formats/macho/macho.h"

struct stabs_function {
    uint64_t address;
    struct bytes code; /* in the linked image; never empty */
    struct bytes name; /* as the object spells it */
    uint32_t object;
};

struct stabs_object {
    struct bytes name;   /* PATH, or PATH(MEMBER) */
    struct bytes path;   /* of the object or its archive */
    struct bytes member; /* empty for a file of its own */
    struct bytes source; /* the name or path of the file that was compiled */
    uint64_t time;       /* at which it was last changed, in seconds; 0 in a reproducible build */
};

/* A zeroed one is empty. */
struct stabs_map {
    VECTOR(struct stabs_object) objects;
    VECTOR(struct stabs_function) functions; /* by address; several may have one address */
    bool is_damaged;                         /* or past a limit, so some functions are left out */
};

/* False when memory runs out. Free it either way. */
bool stabs_read(const struct macho_image *image, struct stabs_map *map);

void stabs_free(struct stabs_map *map);
