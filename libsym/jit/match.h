/* The steps of jit_set_match: finding dumps and maps, and weighing whether one can be a process's. A file's
 * name alone never decides. */
#pragma once

#include "libsym/jit/jit_set.h"

struct jit_candidate {
    const char *path;
    enum jit_kind kind;
    bool is_in_tmp;
    uint32_t next; /* with the same kind and pid, in a later folder; or NO_INDEX */
};

/* The dumps and maps that lie where they are looked for. A zeroed one is empty. */
struct jit_search {
    struct arena arena;
    VECTOR(struct jit_candidate) candidates;
    struct index_map first_by_pid;
};

/* Lists the recording's folder, then `folders`, then /tmp. False when memory runs out. */
bool jit_search_list(struct jit_search *search, const char *recording_path, const text_list *folders);

/* NO_INDEX if there is none. */
uint32_t jit_search_first(const struct jit_search *search, enum jit_kind kind, int32_t pid);

void jit_search_free(struct jit_search *search);

/* File times are coarse, and the wall clock may be adjusted during a recording. */
#define DATE_SLACK INT64_C(2000000000)

struct fit {
    uint32_t inside;     /* entries in the process's anonymous code */
    uint32_t in_files;   /* entries in the files that it mapped */
    uint32_t outside;    /* entries where it had no code at all */
    const char *refusal; /* why the file is not this process's; NULL if it may be */
};

/* The file is a map of code in shared memory or other files, by most of its entries. */
static inline bool jit_fit_is_in_files(const struct jit_file *file, struct fit fit)
{
    return file->kind == JIT_MAP && fit.inside == 0 && fit.in_files > fit.outside;
}

/* For a process that has the file's pid. */
struct fit jit_fit(const struct jit_set *set, const struct jit_file *file, uint32_t process);

/* Lists who mapped each address: the anonymous code of all processes, and whatever a forked child added. A
 * span's time is its process plus one, so that a look-up gives the next. False when memory runs out. */
bool jit_fit_list_mappers(const struct process_table *table, struct timeline *mappers);

/* For a file whose pid is unknown or means nothing here. Address randomisation makes a fit good evidence, but
 * forked children share their parent's addresses. So of the processes that fit best, only the first can have
 * the file, and only if the others are its descendants and it has no such file yet. Otherwise NO_INDEX. */
uint32_t jit_fit_by_address(const struct jit_set *set, const struct timeline *mappers,
                            const struct jit_file *file);

/* Divides a dump that has a process among its writers, with a view for each, so that siblings do not share
 * names. False when memory runs out. */
bool jit_split_dump(struct jit_set *set, uint32_t whole);
