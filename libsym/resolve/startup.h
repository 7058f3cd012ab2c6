/* Which files a process loaded in order to start: its program, and the libraries that this needs. They are
 * never unloaded. The session must not change while this is open. */
#pragma once

#include "libsym/resolve/session.h"

struct startup {
    struct session *session;
    VECTOR(struct startup_process) processes; /* beside the session's */
    struct index_map loaded;                  /* by a mapping's place in memory */
    struct index_map names;                   /* of libraries, for each founder */
    bool out_of_memory;                       /* stays set */
};

/* False when memory runs out. */
bool startup_open(struct startup *startup, struct session *session);

/* The first file that the process has mapped or inherited, or NULL. It is the program if any is. */
const struct mapping *startup_first_file(const struct startup *startup, uint32_t process);

/* Whether that mapping is known to be of such a file. It may open the process's binaries. */
bool startup_has_loaded(struct startup *startup, uint32_t process, const struct mapping *mapping);

void startup_free(struct startup *startup);
