/* Decides which of a module's symbols are one function: a compiler's clones are, and static functions that
 * only share a name are not. */
#pragma once

#include "formats/base/string_table.h"
#include "libsym/resolve/naming.h"

/* A zeroed one is empty. Note every sampled symbol, and then ask. */
struct namesakes {
    struct string_table strings;
    struct index_map is_go;       /* by module */
    struct index_map originals;   /* the names and files of the symbols that are not clones */
    struct index_map only_files;  /* for each name, the one file that has it, or SEVERAL_FILES */
    struct index_map clone_files; /* the same for its clones */
    bool out_of_memory;           /* stays set */
};

/* A symbol of a module, with the outermost frame that DWARF has for an address in it, or NULL. */
struct sampled_symbol {
    uint32_t module;
    const struct symbol *symbol;
    const struct source_frame *source;
};

/* The name of its function, still mangled. */
struct bytes namesakes_name(struct namesakes *namesakes, struct module_table *modules,
                            struct sampled_symbol sampled);

/* `name` is what namesakes_name gave. */
void namesakes_note(struct namesakes *namesakes, struct sampled_symbol sampled, struct bytes name);

/* The symbol table's file for the function, if that is needed to tell it from another; else NULL. */
const char *namesakes_file(struct namesakes *namesakes, struct sampled_symbol sampled, struct bytes name);

void namesakes_free(struct namesakes *namesakes);
