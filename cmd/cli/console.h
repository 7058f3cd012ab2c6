/* Messages and the progress bar, on stderr. Whatever a message quotes, it prints as one line of plain text.
 * Several threads may call these, one at a time. */
#pragma once

#include <stdbool.h>

#include "formats/base/error.h"

enum tone {
    TONE_PLAIN,
    TONE_WARNING,
    TONE_ERROR,
};

struct console {
    const char *tool;
    bool is_terminal;
    bool has_colour;
    bool is_quiet;
    bool shows_bar;
    bool out_of_memory; /* so a message was lost */
    double next_draw;   /* seconds on the monotonic clock */
};

void console_start(struct console *console, const char *tool);

/* Whether the environment lets a terminal have colour. */
bool console_allows_colour(void);

/* A quiet console says only errors. */
PRINTF_LIKE(3) void console_say(struct console *console, enum tone tone, const char *format, ...);

/* Draws only on a terminal, and only once the work has proved long. */
void console_progress(struct console *console, const char *stage, double fraction);

void console_clear_progress(struct console *console);
