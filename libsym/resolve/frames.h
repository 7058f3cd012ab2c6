/* Turns a session's raw stacks into a profile's functions, frames and stacks. The functions that return a
 * bool return false when memory runs out. */
#pragma once

#include "libsym/resolve/naming.h"
#include "libsym/resolve/session.h"

/* The frames of each location, outermost first: rows[starts[i]] up to rows[starts[i + 1]]. There are none
 * for a location without hits. A zeroed one is empty. */
struct location_frames {
    VECTOR(uint32_t) starts;
    VECTOR(uint32_t) rows;
};

/* Adds the frames to the profile, which has no modules yet, and warns of modules that are missing. */
bool resolve_frames(struct session *session, struct profile *profile, struct location_frames *frames);

void resolve_frames_free(struct location_frames *frames);

/* The profile's samples hold raw stacks, whose hits have been counted, before the call, and the profile's own
 * after it. No raw stack can be added afterwards. */
bool resolve_stacks(struct session *session, struct profile *profile);

/* The same for a session that goes on. Each call takes a new profile. */
bool resolve_stacks_so_far(struct session *session, struct profile *profile);

/* `module` is a row of the profile, or NO_INDEX. Returns NO_INDEX when memory runs out. */
uint32_t resolve_unnamed_function(struct profile *profile, uint32_t module, uint64_t address,
                                  enum category category);

/* Sets the name and the spelling of a native function, from a symbol that may be demangled already. */
void resolve_spell_function(struct string_table *strings, struct bytes name,
                            struct profile_function *function);

/* The rest serves frames.c and native_frames.c. */
struct frame_maker {
    struct session *session;
    struct profile *profile;
    struct location_frames *frames;
    struct naming naming;
    struct arena scratch;
    struct index_map row_of_module;
    VECTOR(uint32_t) symbol_functions; /* beside the profile's symbols */
    struct index_map inlined_functions;
    struct index_map outlined_functions; /* those whose DWARF lacks their symbol's mangled name */
};

/* Appends a frame to those of the location in hand. Its function may be NO_INDEX, for lack of memory. */
bool frames_push(struct frame_maker *maker, struct profile_frame frame);

/* Adds the module to the profile. */
bool native_frames_add_module(struct frame_maker *maker, uint32_t module);

/* Adds the symbols in all of the naming's answers, and their functions. It comes before any frame. */
bool native_frames_add_symbols(struct frame_maker *maker);

/* Appends the frames of a location in a module, outermost first: at least one. */
bool native_frames_push(struct frame_maker *maker, const struct location *location, struct address_name name);
