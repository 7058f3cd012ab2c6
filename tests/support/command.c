/* Runs shell commands and captures what they do. */
#include "tests/support/command.h"

#include "tests/support/scratch.h"
#include "tests/support/text.h"

#include <check.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HIGHEST_TOOL_STATUS = 3
};

/* The user's settings must not reach the tools, and a sanitizer must not exit as a tool does. */
static void set_environment(void)
{
    setenv("PATH", text("%s:%s", build_path("bin"), getenv("PATH")), 1);
    setenv("TERM", "xterm", 1);
    setenv("ASAN_OPTIONS", "exitcode=99", 1);
    setenv("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1", 1);
    unsetenv("NO_COLOR");
    unsetenv("DEBUGINFOD_URLS");
}

static pid_t start(const char *command, int output, int messages)
{
    pid_t child = fork();
    if (child == 0) {
        set_environment();
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(messages, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    ck_assert_int_gt(child, 0);
    return child;
}

/* Reads until the end, which a terminal reports as an error, and closes the descriptor. */
static const char *drain(int descriptor)
{
    char *content = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&content, &size);
    char block[4096];
    lseek(descriptor, 0, SEEK_SET);
    for (ssize_t length; (length = read(descriptor, block, sizeof block)) > 0;)
        fwrite(block, 1, (size_t)length, stream);
    fclose(stream);
    close(descriptor);
    return keep(content);
}

static int wait_for(pid_t child)
{
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static struct outcome checked(const char *command, struct outcome outcome)
{
    ck_assert_msg(outcome.status <= HIGHEST_TOOL_STATUS, "`%s` ended with %d:\n%.4000s", command,
                  outcome.status, outcome.messages);
    return outcome;
}

static struct outcome run_command(const char *command)
{
    int output = memfd_create("stdout", MFD_CLOEXEC);
    int messages = memfd_create("stderr", MFD_CLOEXEC);
    int status = wait_for(start(command, output, messages));
    return checked(command, (struct outcome){status, drain(output), drain(messages)});
}

struct outcome run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *command = text_from_list(format, arguments);
    va_end(arguments);
    return run_command(command);
}

struct outcome run_expecting(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *command = text_from_list(format, arguments);
    va_end(arguments);
    struct outcome outcome = run_command(command);
    ck_assert_msg(outcome.status == status, "`%s` exited with %d, not %d:\n%.4000s", command, outcome.status,
                  status, outcome.messages);
    return outcome;
}

struct outcome run_on_terminal(const char *command)
{
    int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ck_assert_msg(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0, "cannot open a terminal");
    int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY | O_CLOEXEC);
    ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80});
    int output = memfd_create("stdout", MFD_CLOEXEC);
    pid_t child = start(command, output, terminal);
    close(terminal);
    const char *messages = drain(screen);
    int status = wait_for(child);
    return checked(command, (struct outcome){status, drain(output), messages});
}
