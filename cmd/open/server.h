/* Serves one profile to the Firefox Profiler, on the loopback interface and under a random path. */
#pragma once

#include "formats/base/error.h"
#include "formats/base/file.h"

#define PROFILER_ORIGIN "https://profiler.firefox.com"

struct server {
    struct mapped_file profile;
    int listener;
    int stop_signals;
    uint16_t port;
    char path[64];
};

/* From here on, Ctrl-C and SIGTERM end server_run and not the process. Call server_close whether or not this
 * succeeds. */
int server_open(struct server *server, const char *profile_path, struct error *err);

/* Answers requests until the user stops it. */
int server_run(struct server *server, struct error *err);

void server_close(struct server *server);
