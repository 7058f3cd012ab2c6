/* Breakpad's text symbol files. One pass lists the functions, and a function's lines and inlined calls are
 * read when they are first asked for. Addresses count from the image base. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/build_id.h"
#include "formats/base/vector.h"

enum {
    BREAKPAD_GUID_SIZE = 16,
};

struct breakpad_id {
    struct build_id guid; /* in the order that it is spelt; empty if there is no id */
    uint32_t age;         /* 0, but for a PDB file */
};

/* `text` is 32 hex digits and then the age, if any. The id is empty if it is anything else. */
struct breakpad_id breakpad_read_id(struct bytes text);

static inline bool breakpad_id_equals(const struct breakpad_id *left, const struct breakpad_id *right)
{
    return left->age == right->age && bytes_equal(build_id_bytes(&left->guid), build_id_bytes(&right->guid));
}

/* What the file does not give is empty. */
struct breakpad_header {
    struct bytes system; /* such as Linux, mac or windows */
    struct bytes architecture;
    struct breakpad_id id;
    struct bytes name;
    struct build_id code_id; /* if it is whole bytes */
};

/* True for one in UTF-16 too, which breakpad_read_header explains. */
bool breakpad_is_symbol_file(struct bytes start);

/* Reads only the first lines. */
int breakpad_read_header(struct bytes contents, struct breakpad_header *header, struct error *err);

/* A FUNC or a PUBLIC record. */
struct breakpad_function {
    uint64_t address;
    uint64_t size;              /* 0 for a PUBLIC */
    struct bytes name;          /* empty where the producer had none, and wrote a placeholder */
    struct bytes text;          /* holds its line and INLINE records */
    struct breakpad_body *body; /* NULL until those are read */
};

struct breakpad_range {
    uint64_t address;
    uint64_t size;
};

/* A FILE or an INLINE_ORIGIN record. */
struct breakpad_name {
    uint64_t number;
    struct bytes spelt;
    const char *text; /* NULL until it is needed */
    uint32_t file;    /* of an origin in the old form, or NO_INDEX */
};

typedef VECTOR(struct breakpad_function) breakpad_functions;
typedef VECTOR(struct breakpad_name) breakpad_names;

/* Each list is sorted. Of several records with one address or number, the first counts. */
struct breakpad_file {
    struct bytes contents;
    breakpad_functions functions;
    breakpad_functions publics;
    /* What each STACK CFI INIT or STACK WIN record covers, and the first line of a FUNC that is damaged. */
    VECTOR(struct breakpad_range) code_ranges;
    breakpad_names files;
    breakpad_names origins;
    struct arena arena;
    const char *problem; /* the first damage that was met, with its line; or NULL */
};

/* Skips what is damaged. `contents` must outlive the file. False when memory runs out. */
bool breakpad_index(struct breakpad_file *file, struct bytes contents);

/* The FUNC that covers `address`, or NULL. */
struct breakpad_function *breakpad_function_at(const struct breakpad_file *file, uint64_t address);

/* Text that is not known is NULL, and lasts as long as the file. */
struct breakpad_frame {
    const char *function;
    const char *file;
    const char *function_file; /* the file that the function itself is in */
    uint32_t line;
};

/* Stores the frames at an address in the function, outermost first, and returns how many. `frames` has room
 * for DEEPEST_BREAKPAD_INLINE + 1. Returns 0 when memory runs out. */
uint32_t breakpad_find_frames(struct breakpad_file *file, struct breakpad_function *function,
                              uint64_t address, struct breakpad_frame *frames);

void breakpad_free(struct breakpad_file *file);
