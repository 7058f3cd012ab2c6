/* The sources of names, lines and inline frames. A new one is a file that defines a `struct symbol_source`,
 * and a row of the table in binary.c. */
#pragma once

#include "formats/gsym/gsym.h"
#include "libsym/native/binary.h"

struct finder;
struct module;
struct module_identity;
struct module_table;

/* Any operation may be NULL. Those that return a bool, and are not questions, return false when memory runs
 * out. */
struct symbol_source {
    /* A format of files. The first row that recognises a file opens it, and only that row is asked the rest
     * of this group. */
    bool (*recognises)(struct bytes start);
    /* Stores the ids of up to `most` images, and returns how many. Without it a file has one image. */
    size_t (*list_images)(struct bytes contents, struct build_id *ids, size_t most);
    /* Sets the id, the base address and the contents of the binary's own file. */
    int (*open)(struct binary *binary, int descriptor, struct image_choice choice, struct error *err);
    /* As binary_attach. Sets that file's contents. */
    int (*attach)(struct binary *binary, enum binary_role role, int descriptor, struct error *err);
    bool (*code_address)(const struct binary *binary, uint64_t file_offset, uint64_t *address);
    struct bytes (*code_at)(const struct binary *binary, uint64_t address, enum architecture *architecture);
    bool (*list_code)(const struct binary *binary, region_list *regions);
    /* As binary_function_bounds, once the symbols are read. */
    bool (*function_bounds)(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size);
    struct stored_dwarf (*dwarf)(const struct binary *binary);
    /* For a file of names alone: readies it to take the place of that module's binary. */
    int (*stand_in)(struct binary *binary, const struct module_identity *identity, struct error *err);
    /* For a format that finds one symbol without listing all. */
    const struct symbol *(*symbol_at)(struct binary *binary, uint64_t address);
    bool has_turned_guid; /* a Breakpad id has the first three fields of its id turned round */

    /* Each row is asked these in turn about every binary, and does nothing for one that is not its own. */
    void (*find_files)(struct finder *finder, struct binary *binary);
    /* Adds to `binary->symbols`, and leaves that table finished. */
    bool (*add_symbols)(struct binary *binary);
    /* Fills those of the stacks that earlier rows left empty. */
    bool (*find_frames)(struct binary *binary, const struct source_query *query);
    /* For an index of those frames. Without the first, each byte is asked about if the second is true. */
    bool (*list_changes)(struct binary *binary, unsigned jobs, change_list *changes);
    bool (*has_frames)(struct binary *binary);
    /* The first that is not NULL overrules the unwind tables. */
    const struct unwind_rule *(*unwind_rule)(struct binary *binary, uint64_t address, struct arena *arena);
    bool (*reads_beside)(struct binary *binary);
    void (*close)(struct binary *binary);

    /* A list that belongs to the module and not to a file. The first that is not NULL overrules the binary's
     * symbols. */
    const symbol_table *(*list)(struct module_table *table, struct module *module);
    /* Warns if the module is this row's and has no symbols. */
    void (*warn)(struct module_table *table, uint32_t module);
};

extern const struct symbol_source native_kallsyms_source, native_saved_source, native_elf_source,
    native_macho_source, native_go_source, native_dwarf_source, native_breakpad_source, native_index_source;

/* NULL ends it. */
extern const struct symbol_source *const symbol_sources[];

#define FOR_EACH_SYMBOL_SOURCE(source)                                                                       \
    for (const struct symbol_source *const *row_ = symbol_sources, *(source); ((source) = *row_); row_++)

/* The format of a file that starts so, or NULL. */
const struct symbol_source *symbol_source_recognising(struct bytes start);
