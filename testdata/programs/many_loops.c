/* Runs each of many generated loops for a moment, and prints a perf map of them whose names are as long as
 * names may be, and six times as long in JSON. For x86-64 and aarch64. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    LOOPS = 800,
    SLOT_SIZE = 64,
    NAME_SIZE = 65000,
};

/* Both count their argument down to 0. */
#ifdef __x86_64__
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

int main(void)
{
    static char name[NAME_SIZE];
    memset(name, 1, sizeof name - 1);
    char *slot = mmap(NULL, (size_t)LOOPS * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < LOOPS; i++, slot += SLOT_SIZE) {
        memcpy(slot, loop, sizeof loop);
        __builtin___clear_cache(slot, slot + sizeof loop);
        for (clock_t end = clock() + CLOCKS_PER_SEC / 1000; clock() < end;)
            ((void (*)(long))slot)(100000);
        printf("%lx %x loop%d%s\n", (unsigned long)slot, SLOT_SIZE, i, name);
    }
    return 0;
}
