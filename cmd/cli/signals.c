/* Signal handlers. They use only what is safe in one. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/cli/steps.h"
#include "formats/base/text.h"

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

/* False at the end. A line that is too long loses its tail. */
static bool read_line(int descriptor, char *line, size_t size)
{
    size_t length = 0;
    for (char character; read(descriptor, &character, 1) == 1;) {
        line[length] = '\0';
        if (character == '\n')
            return true;
        /* The path came from a recording, and goes to a terminal. */
        if (length + 1 < size)
            line[length++] = (char)(character >= ' ' && character <= '~' ? character : '?');
    }
    return false;
}

static bool line_covers(const char *line, uintptr_t address)
{
    struct cursor in = cursor_over(bytes_of_string(line), false);
    uint64_t start;
    uint64_t end;
    return text_read_hex(&in, &start) && cursor_u8(&in) == '-' && text_read_hex(&in, &end) &&
           address >= start && address < end;
}

/* The kernel knows the files that libelf has mapped, too. */
static const char *file_holding(const void *address)
{
    static char line[PATH_MAX];
    int descriptor = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    while (read_line(descriptor, line, sizeof line)) {
        if (line_covers(line, (uintptr_t)address) && strchr(line, '/'))
            return strchr(line, '/');
    }
    return "a file that the recording names";
}

static const char *input_holding(const struct run *run, const void *address)
{
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        struct bytes contents = run->inputs.items[i].file.bytes;
        if ((uintptr_t)address - (uintptr_t)contents.data < contents.size)
            return run->inputs.items[i].path;
    }
    return file_holding(address);
}

static void handle_lost_page(int number, siginfo_t *information, void *context)
{
    (void)number;
    (void)context;
    char *page = (char *)information->si_addr - (uintptr_t)information->si_addr % (uintptr_t)getpagesize();
    if (watched && watched->outlives_files &&
        mmap(page, 1, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        return;
    /* Several threads may meet the same cut. The first speaks and exits. */
    static atomic_flag is_handled = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_handled))
        pause();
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
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    watched = run;
    for (size_t i = 0; i < COUNT_OF(interruptions); i++) {
        if (signal(interruptions[i], handle_interruption) == SIG_IGN)
            signal(interruptions[i], SIG_IGN);
    }
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = handle_lost_page, .sa_flags = SA_SIGINFO}, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}
