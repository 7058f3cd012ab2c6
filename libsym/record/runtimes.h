/* Turns on the runtimes' perf support through a command's environment, and removes the files that this makes
 * them write. */
#pragma once

#include "libsym/resolve/session.h"

struct runtime_file {
    const char *path;
    int32_t pid;
    unsigned runtime;
};

/* A zeroed one has set nothing. */
struct runtime_setup {
    struct arena arena;
    text_list environment; /* ends in NULL */
    uint32_t caused;       /* a bit for each runtime that writes files only because of us */
    bool keeps_logs;       /* the user asked V8 for them */
    uint64_t start_time;   /* as files are dated */
    VECTOR(struct runtime_file) files;
};

/* Makes the command's environment from ours, and notes what it set. False when memory runs out. */
bool runtimes_prepare(struct runtime_setup *setup, const text_list *command, char *const *environment,
                      struct report *report);

/* A process may ask for its runtime's files on its own command line. Then they are the user's. */
void runtimes_see_process(struct runtime_setup *setup, int32_t pid);

/* Lists the files that the session's processes would have written. False when memory runs out. */
bool runtimes_list_files(struct runtime_setup *setup, const struct session *session);

/* Removes those that we caused, unless their process still runs or `are_needed`, and notes what stays. */
void runtimes_remove_files(const struct runtime_setup *setup, bool are_needed, struct report *report);

void runtimes_free(struct runtime_setup *setup);
