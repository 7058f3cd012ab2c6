/* All that is known of one run's code: its processes, their modules and their JIT code, and the raw stacks
 * that were found in them. A reader or a recorder feeds it changes, and may ask about addresses at any point.
 */
#pragma once

#include "libsym/jit/jit_set.h"
#include "libsym/resolve/derived_rules.h"
#include "libsym/resolve/raw_stacks.h"

enum change_kind {
    CHANGE_MAPPING,
    CHANGE_DUMP, /* the process announced its jitdump */
    CHANGE_NAME,
    CHANGE_EXEC,
    CHANGE_FORK,
    CHANGE_EXIT,
};

struct change {
    uint64_t time;
    enum change_kind kind;
    int32_t pid; /* or KERNEL_PID, for a mapping */
    int32_t tid;
    union {
        struct mapping mapping;
        uint32_t text; /* a name, or a dump's path */
        struct {
            int32_t pid;
            int32_t tid;
        } parent;
    };
};

struct session {
    const struct options *options;
    struct report *report;
    enum architecture architecture; /* its feeder sets this before any stack is unwound */
    struct process_table processes;
    struct module_table modules;
    struct jit_set jit;
    struct raw_stacks raw;
    struct derived_rules derived;
    bool has_moved_text;    /* some mapping has an `original` */
    uint32_t kernel_module; /* for kernel addresses outside any mapping; or NO_INDEX */
    uint64_t change_count;
    pthread_mutex_t lock; /* for the modules and the report, while several threads unwind */
};

/* Texts go into `strings`. The arguments outlive the session, which must not move. */
void session_start(struct session *session, const struct options *options, struct string_table *strings,
                   struct report *report);

/* Changes come in time order, but for the mappings of one process. False when memory runs out. */
bool session_apply(struct session *session, const struct change *change);

/* Counts a sample, in time order with the changes. Returns its thread, or NO_INDEX when memory runs out. */
uint32_t session_place_sample(struct session *session, uint64_t time, int32_t pid, int32_t tid,
                              bool is_in_user_code);

static inline bool session_maps_file(const struct session *session, const struct mapping *mapping)
{
    return !mapping_holds_jit_code(mapping) &&
           session->modules.modules.items[mapping->module].identity.kind == MODULE_FILE;
}

void session_free(struct session *session);
