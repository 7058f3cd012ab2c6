/* Writes to stderr. */
#include "cmd/cli/console.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "formats/base/text.h"

#define SECONDS_BEFORE_BAR 0.25
#define SECONDS_BETWEEN_DRAWS 0.05

enum {
    BAR_WIDTH = 24,
    BAR_LINE_WIDTH = 56,
};

static double now(void)
{
    return (double)clock_now(CLOCK_MONOTONIC) / 1e9;
}

bool console_allows_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void console_start(struct console *console, const char *tool)
{
    *console = (struct console){
        .tool = tool, .is_terminal = isatty(STDERR_FILENO), .next_draw = now() + SECONDS_BEFORE_BAR};
    console->has_colour = console->is_terminal && console_allows_colour();
}

void console_say(struct console *console, enum tone tone, const char *format, ...)
{
    static const char *const plain[] = {
        [TONE_PLAIN] = "", [TONE_WARNING] = "warning: ", [TONE_ERROR] = "error: "};
    static const char *const coloured[] = {
        [TONE_PLAIN] = "",
        [TONE_WARNING] = "\033[1;33mwarning:\033[0m ",
        [TONE_ERROR] = "\033[1;31merror:\033[0m ",
    };
    if (console->is_quiet && tone != TONE_ERROR)
        return;
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_format_list(&arena, format, arguments);
    va_end(arguments);
    text = text ? text_printable(&arena, bytes_of_string(text)) : NULL;
    console_clear_progress(console);
    fprintf(stderr, "%s: %s%s\n", console->tool, console->has_colour ? coloured[tone] : plain[tone],
            text ? text : "out of memory");
    console->out_of_memory |= !text;
    arena_free(&arena);
}

void console_progress(struct console *console, const char *stage, double fraction)
{
    if (!console->is_terminal || console->is_quiet || now() < console->next_draw)
        return;
    console->next_draw = now() + SECONDS_BETWEEN_DRAWS;
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, "\r%s: %-10s [%s] %3.0f%%", console->tool, stage, bar, fraction * 100);
    console->shows_bar = true;
}

void console_clear_progress(struct console *console)
{
    if (console->shows_bar)
        fprintf(stderr, "\r%*s\r", BAR_LINE_WIDTH, "");
    console->shows_bar = false;
}
