/* Takes over the terminal for a full-screen view, and gives it back however this process ends. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "formats/base/error.h"

/* A zeroed one is closed. */
struct terminal {
    pid_t guardian;
    int lifeline; /* the guardian waits for this to close */
    bool has_keys;
};

int terminal_open(struct terminal *terminal, struct error *err);

/* The next key that was pressed, or 0. It does not wait. After Ctrl-Z it gives the terminal back until the
 * process goes on, and then returns TERMINAL_REDRAW. */
char terminal_key(struct terminal *terminal);

enum {
    TERMINAL_REDRAW = '\f',
};

unsigned terminal_height(void);

void terminal_close(struct terminal *terminal);
