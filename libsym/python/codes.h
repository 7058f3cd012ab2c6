/* Says which function and line a frame is at. Code objects are read once and kept by address, and since a
 * freed one's address is soon another's, what is kept is checked against the target before it is believed. */
#pragma once

#include "libsym/python/gather.h"
#include "libsym/python/objects.h"

/* One instruction of one code object. Its text is in the cache's strings. */
struct python_site {
    uint32_t name;
    uint32_t qualified_name; /* the same before 3.11 */
    uint32_t file;
    uint32_t first_line;
    uint32_t line;        /* 0 if it has none */
    bool is_before_start; /* a traceback leaves such a frame out, unless it is a generator's */
    bool is_return;
};

/* What a frame holds. */
struct code_position {
    uint64_t code;
    uint64_t instruction;    /* f_lasti before 3.11, and then an address */
    uint32_t bytecode_index; /* of the thread's own copy, in a free-threaded build */
    uint32_t interpreter;    /* its id */
    uint64_t generation;     /* of that interpreter's code objects, plus one; 0 before 3.14 */
};

struct python_frame {
    uint64_t address;
    /* An address within the C frame of the evaluation loop that runs it; 0 if that is not known, as
     * before 3.10. */
    uint64_t anchor;
    struct code_position position;
    uint32_t site;
    uint32_t first_local; /* in the process's list, where they were asked for */
    uint32_t local_count;
    bool is_entry; /* the outermost that its call of the loop runs; set up to 3.11 */
    bool is_generator;
};

/* Innermost first. */
typedef VECTOR(struct python_frame) python_frame_list;

/* Set the first two fields in a zeroed one. */
struct code_cache {
    const struct python_runtime *runtime;
    struct string_table *strings;

    VECTOR(struct python_site) sites;
    VECTOR(struct known_code) codes;
    struct index_map code_by_address;
    struct index_map site_by_offset;
    struct index_map copy_by_index;
    address_list bytecode_copies;
    uint64_t code_type;

    /* Of the round in hand. */
    uint32_t round;
    VECTOR(uint32_t) doubted;
    struct gather witnessed;
    bool has_learnt; /* a code object was read, which may not be the one that was there a moment before */
};

/* Begins a round, which is the frames of one stack, and checks their code objects all at once. False if one
 * proved to be gone. */
bool codes_check(struct code_cache *cache, const struct python_frame *frames, uint32_t count);

/* A row of `sites`. NO_INDEX if there is no such code or instruction, or memory runs out. */
uint32_t codes_site(struct code_cache *cache, const struct code_position *position);

/* The round's stack has proved true, so its code objects need no more checks until the interpreter frees one.
 */
void codes_trust_round(struct code_cache *cache);

void codes_free(struct code_cache *cache);
