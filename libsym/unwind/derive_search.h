/* Looks for a path through the code, to a return or to a given instruction. */
#pragma once

#include "formats/base/index_map.h"
#include "libsym/unwind/derive.h"
#include "libsym/unwind/derive_state.h"

enum {
    /* A search asks whether a callee returns with a search one level down. */
    SEARCH_LEVELS = 6,
};

struct known_instruction {
    struct x86_instruction instruction;
    uint32_t last_search[SEARCH_LEVELS]; /* that came by, on each level */
    struct value stack_pointer;          /* as the last search of the first level had it here */
};

struct path {
    uint64_t address;
    uint64_t function_end;   /* of the last call, until the next jump; else UINT64_MAX */
    struct value call_stack; /* rsp at the last call that may not have returned; else TERM_NONE */
    struct derive_state state;
};

typedef VECTOR(struct path) path_list;

struct search_level {
    path_list paths;
    path_list at_calls; /* taken up when there are no others */
    struct terms terms;
    uint32_t search_count;
};

struct deriver {
    struct disassembler *disassembler;
    struct derive_source source;
    VECTOR(struct known_instruction) instructions;
    struct index_map instruction_index;
    struct index_map callees; /* what searches found, by address and level */
    struct search_level levels[SEARCH_LEVELS];
    bool out_of_memory;
};

enum search_result {
    SEARCH_FAILED,     /* every path ends somewhere else */
    SEARCH_UNFINISHED, /* some could not be followed, or a limit was reached */
    SEARCH_FOUND_PAST_CALLS,
    SEARCH_FOUND,
};

#define GOAL_RETURN UINT64_MAX

/* Gives the state before the instruction at `goal`, or before a return. Its terms are those of the first
 * level, and last until the next search. */
enum search_result derive_search(struct deriver *deriver, uint64_t start, uint64_t goal,
                                 struct derive_state *state);
