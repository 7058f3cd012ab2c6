/* The parts of a debug map's reader: the places where objects may be, the files there, and the choice among
 * them. */
#pragma once

#include "formats/archive/archive.h"
#include "formats/base/file.h"
#include "formats/macho/object.h"
#include "libsym/native/debug_map.h"

/* An object with DWARF. It is a binary too, so that the DWARF source can read it. */
struct loaded_object {
    struct binary binary;
    struct macho_object parts;
    struct bytes contents;
    bool is_packed;
};

/* A member of an archive, or the whole of another file. */
struct object_member {
    struct archive_member stored;
    uint32_t earlier_namesake;    /* or NO_INDEX */
    struct loaded_object *loaded; /* NULL until it is needed, and if it has a fault */
    const char *fault;
};

struct object_file {
    const char *path;
    struct stat status;
    bool was_opened;
    bool is_archive;
    const char *fault; /* the members before it can still be used */
    struct mapped_file mapped;
    VECTOR(struct object_member) members;
    struct index_map last_by_name;
};

typedef VECTOR(struct object_file *) object_file_list;

/* Where the file of one recorded path may be. */
struct object_places {
    struct object_file *recorded; /* these are NULL if there is no such file */
    struct object_file *below_sysroot;
    struct object_file *beside_binary;
    uint32_t first_namesake; /* among the map's */
    uint32_t namesake_count;
};

struct mapped_function {
    uint64_t address; /* in the image */
    uint64_t address_in_object;
    uint32_t stab;
    uint32_t next_in_object; /* or NO_INDEX */
};

struct mapped_object {
    struct object_places places;
    uint32_t first_function; /* or NO_INDEX */
    bool was_sought;
    struct loaded_object *loaded; /* NULL if there is none that can be trusted */
    const struct object_file *file;
    const char *refusal; /* of the likeliest candidate; NULL if there was none */
    const char *damage;  /* to the DWARF of the one that is used, or NULL */
};

struct debug_map {
    const struct macho_image *image;
    struct stabs_map stabs;
    struct mapped_object *objects;            /* beside those of the stabs */
    VECTOR(struct mapped_function) functions; /* by address, and apart; listed at the first look-up */
    bool has_listed_functions;
    object_file_list files;
    object_file_list namesakes; /* in the symbol folders; those of one name are together */
    struct object_file *packed; /* or NULL */
    archive_buffer archive;     /* from debug_map_pack */
    struct arena arena;
    const char *problem; /* the binary's `sources_problem`, or NULL */
    bool has_news;       /* `problem` may be out of date */
    bool out_of_memory;  /* stays set */
};

/* NULL when memory runs out. */
struct object_file *debug_map_add_file(struct debug_map *map, const char *path);

/* Opens the file if need be, and returns its last member of that name, or NO_INDEX. A file that is no archive
 * has one member, without a name. */
uint32_t debug_map_find_member(struct debug_map *map, struct object_file *file, struct bytes name);

/* Sets the member's `loaded` or its `fault`. */
void debug_map_load_member(struct debug_map *map, struct object_member *member);

void debug_map_close_file(struct object_file *file);

struct packed_name {
    char text[16];
};

/* What the object is called in the archive of a bundle. */
struct packed_name debug_map_packed_name(const struct stabs_object *object);

/* Sets the object's `loaded` and its functions' addresses there, or else perhaps its `refusal`. */
void debug_map_choose(struct debug_map *map, uint32_t object);

/* NULL if the objects that were needed so far had none. */
const char *debug_map_describe_problems(struct debug_map *map);
