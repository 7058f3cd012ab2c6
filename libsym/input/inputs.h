/* The files named on a command line, opened and told apart by their content. */
#pragma once

#include "formats/base/index_map.h"
#include "formats/base/spool.h"
#include "libsym/jit/jit_file.h"

/* A row of the table of readers. A file is of the first kind that recognises it. */
enum input_kind {
    INPUT_RECORDING,
    INPUT_JITDUMP,
    INPUT_CAPTURE, /* a Firefox profile */
    INPUT_SCRIPT,  /* the text of `perf script` */
    INPUT_PERF_MAP,
    INPUT_COLLAPSED,
    INPUT_KIND_COUNT,
};

struct input {
    const char *path; /* the caller's */
    enum input_kind kind;
    struct mapped_file file; /* without any gzip or zstd */
    enum wrapping_fault wrapping_fault;
    /* For a recording that is a directory; `file` has its header. */
    char *directory;
    VECTOR(struct mapped_file) parts;
    bool lacks_parts; /* their numbers have a gap */
    /* For one from a bundle, which its capture owns: that, and what it says of a dump or a map. */
    struct bundle *bundle;
    struct jit_packing packing;
};

static inline bool input_has_samples(const struct input *input)
{
    return input->kind != INPUT_JITDUMP && input->kind != INPUT_PERF_MAP;
}

/* Describes a dump or a map, for jit_set_add_named or jit_file_read. */
static inline struct jit_file input_jit_file(const struct input *input)
{
    enum jit_kind kind = input->kind == INPUT_JITDUMP ? JIT_DUMP : JIT_MAP;
    return (struct jit_file){
        .path = input->path, .kind = kind, .is_named = true, .packing = input->packing, .file = input->file};
}

/* A zeroed list is empty. */
typedef struct {
    struct input *items; /* a vector */
    uint32_t count;
    uint32_t capacity;
    struct index_map by_file; /* for inputs_add */
} input_list;

/* `-` is stdin. A file that is named twice is listed once. A bundle adds its capture, dumps and maps.
 * The error names the file. */
int inputs_add(input_list *inputs, const char *path, struct error *err);

/* The first that has samples, or NULL. */
const struct input *inputs_with_samples(const input_list *inputs);

uint32_t inputs_count_with_samples(const input_list *inputs);

/* Fails if they are all empty. */
int inputs_check_not_empty(const input_list *inputs, struct error *err);

void inputs_free(input_list *inputs);
