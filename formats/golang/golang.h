/* The table of functions that Go's linker puts into every program for the runtime's own use, and that
 * stripping leaves in place: .gopclntab. Results point into the image's bytes. */
#pragma once

#include "formats/base/index_map.h"
#include "formats/base/limits.h"
#include "formats/elf/elf_file.h"
#include "formats/macho/macho.h"

struct go_region {
    uint64_t address;
    struct bytes contents;
    bool is_code;
    bool is_writable;
};

/* A program as it is loaded, whatever the format of its file. */
struct go_image {
    struct go_region regions[MOST_GO_REGIONS];
    uint32_t region_count;
    struct bytes relocations; /* Elf64_Rela entries, for pointers that the file itself may leave zero */
    uint64_t table_address;   /* 0 unless a section's name gives it */
    bool is_marked;           /* its sections show that it holds Go code */
};

/* False for a file that cannot have a table. */
bool go_image_of_elf(struct go_image *image, const struct elf_file *file);
bool go_image_of_macho(struct go_image *image, const struct macho_image *file);

/* The rest of the region that holds `address`, or NULL contents. */
struct go_region go_image_from(const struct go_image *image, uint64_t address);

/* Each is named for the first release that wrote it. */
enum go_version {
    GO_1_2,
    GO_1_16,
    GO_1_18,
    GO_1_20,
};

/* A value holds for the code up to `end`, which counts from its function's start. */
struct go_run {
    uint64_t end;
    int32_t value;
};

/* A zeroed one has no functions. One thread uses it at a time. */
struct go_table {
    enum go_version version;
    bool swapped;
    uint8_t instruction_size;
    uint8_t word_size;
    uint32_t function_count;
    struct bytes names;
    struct bytes unit_files; /* offsets into `files` */
    struct bytes files;
    struct bytes values;
    struct bytes index;        /* of the functions, by address */
    struct bytes functions;    /* what the index's offsets count from */
    uint64_t text_address;     /* what the index's addresses count from */
    struct bytes inline_trees; /* empty if they were not found */
    uint64_t inline_trees_address;

    VECTOR(struct go_run) runs; /* each list that has been decoded, after a row with its length */
    struct index_map runs_by_list;
    bool is_damaged;    /* something that was asked for could not be read; stays set */
    bool out_of_memory; /* likewise */
};

/* Finds the image's table. One that is not marked may have none, and that is no error. Close the table
 * either way. */
int go_table_open(struct go_table *table, const struct go_image *image, struct error *err);

/* Reads the header at the start of `contents`. False if it is none. */
bool go_table_start(struct go_table *table, struct bytes contents);

void go_table_close(struct go_table *table);

uint64_t go_read_word(const struct go_table *table, struct cursor *in);

/* Where the function of that number starts. `function_count` gives the end of the last. */
uint64_t go_function_address(const struct go_table *table, uint32_t number);

/* The text that starts at `offset` among `strings`. NULL, and the table is damaged, if none does. */
const char *go_string_at(struct go_table *table, struct bytes strings, uint32_t offset);

/* What is known of each instruction. */
enum go_list {
    GO_FRAME_SIZES, /* how far the stack pointer is below its value on entry */
    GO_FILES,
    GO_LINES,
    GO_INLINED_CALLS, /* rows of the function's inline tree, or -1 */
    GO_LIST_COUNT,
};

struct go_function {
    uint32_t number;
    const char *name;
    uint64_t address;
    uint64_t room;                 /* up to the next function, so with the padding */
    uint32_t lists[GO_LIST_COUNT]; /* offsets into `values`, or 0. C code has none */
    uint32_t first_unit_file;
    uint32_t line; /* of its declaration, or 0 */
    struct bytes inline_tree;
    bool is_top_frame;         /* Go's own tracebacks end here */
    bool writes_stack_pointer; /* in a way that its frame sizes do not show. Neither is known before 1.18 */
};

/* False if that function is damaged. */
bool go_function_read(struct go_table *table, uint32_t number, struct go_function *function);

/* False if there is none at that address. */
bool go_function_find(struct go_table *table, uint64_t address, struct go_function *function);

/* Without the padding. 0 if it is damaged. */
uint64_t go_function_size(struct go_table *table, const struct go_function *function);

struct go_value {
    int32_t value;
    uint64_t start; /* of the code around the offset that has this value */
    uint64_t end;
};

/* False if the list has none at `offset` in the function. */
bool go_value_at(struct go_table *table, const struct go_function *function, enum go_list list,
                 uint64_t offset, struct go_value *found);

struct go_frame {
    const char *function;
    const char *file; /* NULL if it is not known */
    uint32_t line;
    uint32_t function_line;
};

/* Stores up to DEEPEST_GO_INLINING frames, innermost first, and returns how many. There are none where they
 * cannot all be read. Before 1.16 there is one, with the line of the innermost call. */
uint32_t go_frames_at(struct go_table *table, const struct go_function *function, uint64_t offset,
                      struct go_frame *frames);

/* Whether the first functions that have inline trees can be read through `inline_trees`. */
bool go_frames_are_readable(struct go_table *table);
