/* Lists the dumps and maps that lie where they are looked for. */
#pragma once

#include "formats/base/index_map.h"
#include "libsym/jit/jit_file.h"
#include "libsym/report/options.h"

struct jit_candidate {
    const char *path;
    enum jit_kind kind;
    int32_t pid;
    bool is_in_tmp;
    uint32_t next; /* with the same kind and pid, in a later folder; or NO_INDEX */
};

/* A zeroed one is empty. */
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
