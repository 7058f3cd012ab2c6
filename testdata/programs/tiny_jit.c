/* A JIT that reuses and moves addresses, for x86-64 and aarch64: tiny_jit SHIFT_NS
 * [ticks|false-ticks|steady]. It writes jit-PID.dump in the working folder, and each function's share of the
 * CPU time to truth.txt. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    FUNCTIONS = 3,
    ROUNDS = 8,
    SLOT_SIZE = 64,
    LOAD = 0,
    MOVE = 1,
};

/* Both count their argument down to 0. */
#ifdef __x86_64__
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#define READ_TICKS() __builtin_ia32_rdtsc()
#else
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#define READ_TICKS() (3 * now(CLOCK_MONOTONIC))
#endif

static int dump;
static int64_t shift;
static int counts_ticks;

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(const void *data, size_t size)
{
    if (write(dump, data, size) != (ssize_t)size)
        exit(1);
}

static void put_record(uint32_t type, const uint64_t *fields, size_t size, size_t size_to_follow)
{
    const uint32_t head[] = {type, (uint32_t)(24 + size + size_to_follow)};
    const uint64_t time = (counts_ticks ? READ_TICKS() : now(CLOCK_MONOTONIC)) + (uint64_t)shift;
    const uint32_t ids[] = {(uint32_t)getpid(), (uint32_t)getpid()};
    put(head, sizeof head);
    put(&time, sizeof time);
    put(ids, sizeof ids);
    put(fields, size);
}

static void open_dump(uint64_t flags)
{
    char path[32];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = open(path, O_CREAT | O_TRUNC | O_RDWR, 0644);
    const uint32_t header[] = {0x4a695444, 1, 40, 0, 0, (uint32_t)getpid()};
    const uint64_t rest[] = {now(CLOCK_MONOTONIC) + (uint64_t)shift, flags};
    put(header, sizeof header);
    put(rest, sizeof rest);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
        exit(1);
}

static void load(char *slot, const char *name, uint64_t index)
{
    const uint64_t fields[] = {(uintptr_t)slot, (uintptr_t)slot, sizeof loop, index};
    put_record(LOAD, fields, sizeof fields, strlen(name) + 1 + sizeof loop);
    put(name, strlen(name) + 1);
    put(loop, sizeof loop);
}

static void move(const char *from, const char *to, uint64_t index)
{
    const uint64_t fields[] = {(uintptr_t)to, (uintptr_t)from, (uintptr_t)to, sizeof loop, index};
    put_record(MOVE, fields, sizeof fields, 0);
}

static uint64_t run(char *slot, uint64_t milliseconds)
{
    memcpy(slot, loop, sizeof loop);
    __builtin___clear_cache(slot, slot + sizeof loop);
    uint64_t start = now(CLOCK_THREAD_CPUTIME_ID);
    while (now(CLOCK_THREAD_CPUTIME_ID) < start + milliseconds * 1000000)
        ((void (*)(long))slot)(300000);
    return now(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* Every function has the same size and is loaded at the same address, so only time tells them apart. */
int main(int count, char **arguments)
{
    static const char *const names[FUNCTIONS] = {"alpha", "beta", "gamma"};
    shift = count > 1 ? strtoll(arguments[1], NULL, 10) : 0;
    counts_ticks = count > 2 && strcmp(arguments[2], "ticks") == 0;
    char *slots = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int is_steady = count > 2 && strcmp(arguments[2], "steady") == 0;
    open_dump(count > 2 && !is_steady);
    usleep(30000); /* a real JIT warms up before it compiles anything */
    uint64_t spent[FUNCTIONS] = {0};
    for (uint64_t function = 0; is_steady && function < 2; function++) {
        load(slots, names[function], function);
        spent[function] += run(slots, 5 + 500 * function);
    }
    for (uint64_t index = 0; !is_steady && index < (uint64_t)ROUNDS * FUNCTIONS; index++) {
        uint64_t function = index % FUNCTIONS;
        load(slots, names[function], index);
        spent[function] += run(slots, 5 + 15 * function);
        move(slots, slots + SLOT_SIZE, index);
        spent[function] += run(slots + SLOT_SIZE, 3 + 5 * function);
    }
    FILE *truth = fopen("truth.txt", "w");
    for (int i = 0; truth && i < FUNCTIONS; i++)
        fprintf(truth, "%s %f\n", names[i], (double)spent[i] / (double)(spent[0] + spent[1] + spent[2]));
    return !truth || fclose(truth) != 0;
}
