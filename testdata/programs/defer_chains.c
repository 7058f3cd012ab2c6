/* Preloaded into a perf that lacks `--call-graph fp,defer`, this asks the kernel to defer user call chains.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>

enum {
    FLAGS_WORD = 5,
    DEFER_CALLCHAIN = 38,
    DEFER_OUTPUT = 39,
};

long syscall(long number, ...);

long syscall(long number, ...)
{
    void *arguments[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, void *);
    va_end(list);
    struct perf_event_attr *attributes = arguments[0];
    if (number == SYS_perf_event_open && attributes->sample_type & PERF_SAMPLE_CALLCHAIN)
        ((uint64_t *)attributes)[FLAGS_WORD] |= UINT64_C(1) << DEFER_CALLCHAIN | UINT64_C(1) << DEFER_OUTPUT;
    long (*next)(long, ...);
    *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    return next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}
