/* Turns locations in modules into a profile's modules, functions and frames. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/resolve/naming.h"
#include "libsym/resolve/raw_stacks.h"

/* Set the first four fields in a zeroed one. */
struct native_namer {
    const struct raw_stacks *raw;
    struct module_table *modules;
    const struct options *options;
    struct profile *profile;

    struct arena scratch;
    VECTOR(struct module_work) work; /* beside the profile's modules */
    struct index_map row_of_module;
    uint32_t *query_of_location;       /* its question to the naming step */
    VECTOR(uint32_t) symbol_functions; /* beside the profile's symbols */
    struct index_map inlined_functions;
    struct naming naming;
};

/* Adds the modules that have frames to the profile, and starts to load their symbols and to look up all their
 * locations in DWARF. Until the finish the caller may use the profile, but not the modules or the report.
 * Both return false when memory runs out. */
bool native_namer_start_loading(struct native_namer *namer);

/* Waits, and warns of what is missing. */
bool native_namer_finish_loading(struct native_namer *namer);

/* NULL if none covers the location. */
const struct symbol *native_namer_symbol(const struct native_namer *namer, const struct location *location);

/* Appends the location's frames, outermost first: at least one. False when memory runs out. */
bool native_namer_name(struct native_namer *namer, uint32_t location, frame_list *frames);

/* `module` is a row of the profile, or NO_INDEX. Returns NO_INDEX when memory runs out. */
uint32_t native_unnamed_function(struct profile *profile, uint32_t module, uint64_t address,
                                 enum category category);

void native_namer_free(struct native_namer *namer);
