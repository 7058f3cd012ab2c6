/* Takes the place of a program's main, and runs that again and again with the same arguments: first as it is,
 * and then with its first allocation failed, its second, and so on. Each run must either fail for want of
 * memory, or give the first run's status, stdout, stderr and report.json. None may crash, hang or leak.
 *
 * The first run's output is passed on. Each fault goes to stderr, with the callers of the failed allocation.
 */
#include "tests/memory/allocator.h"

#include <execinfo.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int program_main(int count, char **arguments) __asm__("__real_main");
int starve_main(int count, char **arguments) __asm__("__wrap_main");

enum {
    MAX_ARGUMENTS = 64,
    LONGEST_OUTPUT = 1 << 18,
    PATIENCE_SECONDS = 30,
    LEAK_TRIES = 4,
};

struct text {
    size_t size;
    char bytes[LONGEST_OUTPUT];
};

struct result {
    int status;
    struct text output, messages, report;
};

/* Shared with the worker, so that another can go on after the allocation at which one crashed. */
static struct progress {
    long number;
    long fault_count;
    struct refusal refusal;
} * progress;

static struct result expected, actual;
static int real_output, real_messages;

static void read_text(int descriptor, struct text *text)
{
    ssize_t size = pread(descriptor, text->bytes, sizeof text->bytes - 1, 0);
    text->size = size < 0 ? 0 : (size_t)size;
    text->bytes[text->size] = '\0';
    if (text->size == sizeof text->bytes - 1)
        abort();
}

static void empty(int descriptor)
{
    if (ftruncate(descriptor, 0) || lseek(descriptor, 0, SEEK_SET))
        abort();
}

/* Returns how much more is allocated afterwards. */
static long run_once(int count, char **arguments, long number, struct result *result)
{
    char *copy[MAX_ARGUMENTS + 1] = {0};
    memcpy(copy, arguments, (size_t)count * sizeof *copy);
    empty(STDOUT_FILENO);
    empty(STDERR_FILENO);
    unlink("report.json");
    optind = 0;
    progress->refusal = (struct refusal){0};
    alarm(PATIENCE_SECONDS);
    long before = allocator_in_use();
    allocator_refuse(number, &progress->refusal);
    result->status = program_main(count, copy);
    allocator_refuse(0, NULL);
    long growth = allocator_in_use() - before;
    alarm(0);
    fflush(stdout);
    read_text(STDOUT_FILENO, &result->output);
    read_text(STDERR_FILENO, &result->messages);
    int report = open("report.json", O_RDONLY);
    read_text(report, &result->report);
    if (report >= 0)
        close(report);
    return growth;
}

static bool is_same(const struct text *left, const struct text *right)
{
    return left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
}

static bool ends_with(const struct text *text, const char *end)
{
    return text->size >= strlen(end) && strcmp(text->bytes + text->size - strlen(end), end) == 0;
}

/* The two ends are those of the messages of ERROR_MEMORY. */
static const char *judge(void)
{
    if (actual.status == EXIT_FAILURE && (ends_with(&actual.messages, ": out of memory\n") ||
                                          ends_with(&actual.messages, ": Cannot allocate memory\n")))
        return NULL;
    if (actual.status != expected.status)
        return "another failure";
    if (!is_same(&actual.output, &expected.output))
        return "other output";
    if (!is_same(&actual.messages, &expected.messages))
        return "other messages";
    return is_same(&actual.report, &expected.report) ? NULL : "another report";
}

static void tell(const char *fault)
{
    progress->fault_count++;
    read_text(STDERR_FILENO, &actual.messages);
    dprintf(real_messages, "FAULT at allocation %ld: %s\n%.2000s", progress->number, fault,
            actual.messages.bytes);
    backtrace_symbols_fd(progress->refusal.callers, progress->refusal.depth, real_messages);
}

static _Noreturn void work(int count, char **arguments)
{
    do {
        progress->number++;
        /* The C library keeps some blocks for good, such as those of a thread's stack. A leak recurs. */
        const char *fault = NULL;
        int tries = 0;
        for (long growth = 1; growth > 0 && !fault; tries++) {
            growth = run_once(count, arguments, progress->number, &actual);
            fault = growth > 0 && tries == LEAK_TRIES ? "a leak" : judge();
        }
        if (fault)
            tell(fault);
    } while (progress->refusal.has_happened);
    _exit(EXIT_SUCCESS);
}

static int capture(int descriptor)
{
    int original = dup(descriptor);
    if (original < 0 || dup2(memfd_create("captured", 0), descriptor) < 0)
        abort();
    return original;
}

int starve_main(int count, char **arguments)
{
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED || count > MAX_ARGUMENTS)
        abort();
    real_output = capture(STDOUT_FILENO);
    real_messages = capture(STDERR_FILENO);
    run_once(count, arguments, 0, &expected);
    dprintf(real_output, "%s", expected.output.bytes);
    dprintf(real_messages, "%s", expected.messages.bytes);
    for (bool is_done = expected.status != 0; !is_done;) {
        if (fork() == 0)
            work(count, arguments);
        int status;
        if (wait(&status) < 0)
            abort();
        if (status)
            tell(WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "a hang" : "a crash");
        is_done = !progress->refusal.has_happened;
    }
    dprintf(real_messages, "%ld allocations, %ld faults\n", progress->number - 1, progress->fault_count);
    /* This skips ASan's own search for leaks, which cannot tell the loader's blocks behind our malloc. */
    _exit(expected.status || progress->fault_count || progress->number < 2 ? EXIT_FAILURE : EXIT_SUCCESS);
}
