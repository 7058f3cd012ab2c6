/* An object file's functions, and whether they are those that a linker copied into an image. */
#pragma once

#include "formats/base/index_map.h"
#include "formats/macho/stabs.h"

struct macho_patch {
    uint64_t start;
    uint64_t end;
};

/* A zeroed one is closed. */
struct macho_object {
    struct macho_image image;
    VECTOR(struct macho_symbol) symbols; /* in code, by address */
    struct index_map by_name;
    VECTOR(struct macho_patch) patches; /* the code that a linker may rewrite, by address, and apart */
};

/* `contents` is thin. Close it whether or not this succeeds. */
int macho_object_open(struct macho_object *object, struct bytes contents, struct error *err);

void macho_object_close(struct macho_object *object);

enum macho_fit {
    MACHO_FITS,
    MACHO_LACKS_NAME,
    MACHO_HAS_OTHER_SIZE,
    MACHO_HAS_OTHER_CODE,
};

/* Finds a function of a debug map in the object, and sets `address` to where it is there. Its code
 * is compared for x86-64 and arm64, but for the bytes that a linker may rewrite. */
enum macho_fit macho_object_find(const struct macho_object *object, const struct stabs_function *function,
                                 uint64_t *address);

/* For macho_object_open. False when memory runs out. */
bool macho_list_patches(struct macho_object *object);

/* Whether its line table has addresses that hold only once a symbol's has been added. Compilers for macOS
 * write whole addresses. */
bool macho_needs_relocating(const struct macho_image *image);
