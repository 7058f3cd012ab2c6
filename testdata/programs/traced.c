/* Prints its stack with glibc: from a call, or with an argument from the handler of a crash. The tests know
 * its line numbers. */
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#ifdef OTHER_BUILD
__asm__(".text\n.fill 272, 1, 0\n");
#endif

__attribute__((noinline, noreturn)) void dump(int uses_strings)
{
    void *frames[32];
    int count = backtrace(frames, 32);
    char **lines = backtrace_symbols(frames, count);
    for (int i = 0; uses_strings && i < count; i++)
        dprintf(STDOUT_FILENO, "%s\n", lines[i]);
    if (!uses_strings)
        backtrace_symbols_fd(frames, count, STDOUT_FILENO);
    _exit(0);
}

static inline __attribute__((always_inline)) void inner(int uses_strings)
{
    dump(uses_strings);
}

/* Its call is its last instruction, so the return address is outside it. */
__attribute__((noinline)) void outer(int uses_strings)
{
    inner(uses_strings);
}

/* Its first instruction faults, so the address before is outside it. */
__attribute__((noinline)) int crash(volatile int *cell)
{
    return *cell;
}

int *volatile nowhere;

int main(int count, char **arguments)
{
    signal(SIGSEGV, outer);
    if (count > 1 && arguments[1][0] == 'c')
        return crash(nowhere) + 1;
    outer(count > 1);
}
