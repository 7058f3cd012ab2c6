/* Signal handlers. They use only what is safe in one. */
#include "cmd/cli/signals.h"

#include <signal.h>
#include <unistd.h>

static const struct run *volatile watched;

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return;
}

static void discard_outputs(const struct run *run)
{
    if (run->output.temporary[0])
        unlink(run->output.temporary);
    if (run->report_file.temporary[0])
        unlink(run->report_file.temporary);
    if (run->console.shows_bar)
        say("\n");
}

static void handle_interruption(int number)
{
    if (watched)
        discard_outputs(watched);
    signal(number, SIG_DFL);
    raise(number);
}

static const char *input_holding(const struct run *run, const void *address)
{
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        struct bytes contents = run->inputs.items[i].file.bytes;
        if ((uintptr_t)address - (uintptr_t)contents.data < contents.size)
            return run->inputs.items[i].path;
    }
    return "a file that the recording names";
}

static void handle_lost_page(int number, siginfo_t *information, void *context)
{
    (void)number;
    (void)context;
    if (watched) {
        discard_outputs(watched);
        say(watched->console.tool);
        say(": error: ");
        say(input_holding(watched, information->si_addr));
        say(": shrank or became unreadable while it was read\n");
    }
    _exit(EXIT_FAILED);
}

void signals_watch(const struct run *run)
{
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP};
    watched = run;
    for (size_t i = 0; i < COUNT_OF(interruptions); i++) {
        if (signal(interruptions[i], handle_interruption) == SIG_IGN)
            signal(interruptions[i], SIG_IGN);
    }
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = handle_lost_page, .sa_flags = SA_SIGINFO}, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}
