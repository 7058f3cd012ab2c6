/* The programs and libraries in a target. Their headers and exported symbols are read from its memory, so
 * they need no file. */
#pragma once

#include <elf.h>

#include "libsym/native/modules.h"
#include "libsym/python/target.h"

enum {
    MOST_IMAGE_SEGMENTS = 32,
};

struct image {
    struct target_region region; /* its first; the path is the list's */
    uint64_t end;
    uint64_t bias; /* added to the addresses in the file */
    struct build_id build_id;
    Elf64_Phdr segments[MOST_IMAGE_SEGMENTS];
    unsigned segment_count;
    uint32_t module;       /* NO_INDEX until image_binary is called */
    struct target *target; /* these two are the list's */
    struct module_table *modules;
};

/* Set the first two fields in a zeroed one. */
struct image_list {
    struct target *target;
    struct module_table *modules;
    struct target_regions regions;
    VECTOR(struct image) images; /* in order of address */
};

/* The address of a symbol that the image defines and exports, or 0. */
uint64_t image_symbol(const struct image *image, const char *name);

/* The image's file: the mapped one, or else a copy of the same build. NULL if there is none. */
struct binary *image_binary(struct image *image);

/* image_binary, or else its segments as they are in memory, which have unwind rules but no symbols. */
struct binary *image_binary_or_copy(struct image *image);

/* The address of a section, or 0. Only the file can tell. */
uint64_t image_section(struct image *image, const char *name);

/* Replaces the list by the target's images as they are now. */
int image_list_read(struct image_list *list, struct error *err);

/* These return NULL if none holds the address. */
struct image *image_list_find(const struct image_list *list, uint64_t address);
const struct target_region *image_list_region(const struct image_list *list, uint64_t address);

void image_list_free(struct image_list *list);
