/* The program of a release's fixtures, for x86-64 with no C library. It spends its time in three places: a
 * function that an inlined one calls, JIT code that a jitdump names, and JIT code that a perf map names. */
#include <stdint.h>
#include <sys/syscall.h>

#define NOT_INLINED static __attribute__((noinline))

enum {
    CODE = 0x10000000,
    TURNS = 200000000,
};

/* Makes a frame, and counts its argument down. */
static const uint8_t loop[16] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

static long call(long number, long first, long second, long third, long fourth, long fifth)
{
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = fifth;
    register long r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static void put(long file, const void *data, long size)
{
    call(SYS_write, file, (long)data, size, 0, 0);
}

static uint64_t now(void)
{
    uint64_t time[2];
    call(SYS_clock_gettime, 1, (long)time, 0, 0, 0);
    return time[0] * 1000000000 + time[1];
}

/* It runs in a new pid namespace, and is given the pid that these names have. */
static void announce_code(void)
{
    static const char name[] = "py::dumped:job.py";
    static const char line[] = "10000010 10 mapped\n";
    uint64_t pid = (uint64_t)call(SYS_getpid, 0, 0, 0, 0, 0);
    long dump = call(SYS_creat, (long)"jit-7.dump", 0644, 0, 0, 0);
    const uint64_t header[] = {0x14a695444, 62ULL << 32 | 40, pid << 32, now(), 0};
    const uint64_t load[] = {
        (56 + sizeof name + sizeof loop) << 32, now(), pid << 32 | pid, CODE, CODE, sizeof loop, 1};
    put(dump, header, sizeof header);
    put(dump, load, sizeof load);
    put(dump, name, sizeof name);
    put(dump, loop, sizeof loop);
    call(SYS_mmap, 0, 4096, 5, 2, call(SYS_open, (long)"jit-7.dump", 0, 0, 0, 0));
    put(call(SYS_creat, (long)"perf-7.map", 0644, 0, 0, 0), line, sizeof line - 1);
}

NOT_INLINED void spin(void)
{
    for (volatile long i = 0; i < TURNS; i++)
        continue;
}

static inline __attribute__((always_inline)) void inlined(void)
{
    spin();
}

NOT_INLINED void work(void)
{
    uint8_t *code = (uint8_t *)call(SYS_mmap, CODE, 4096, 7, 0x32, -1);
    for (unsigned i = 0; i < 2 * sizeof loop; i++)
        code[i] = loop[i % sizeof loop];
    announce_code();
    inlined();
    ((void (*)(long))code)(TURNS);
    ((void (*)(long))(code + sizeof loop))(TURNS);
}

void _start(void)
{
    __asm__(".cfi_undefined rip");
    if (call(SYS_fork, 0, 0, 0, 0, 0))
        work();
    call(SYS_exit, 0, 0, 0, 0, 0);
}
