/* Prints the offset of a call made from two levels of inlining, and then each frame's function and line, as
 * the compiler knows them. */
#include <stdio.h>

#define INLINED static inline __attribute__((always_inline))

extern const char image_start[] __asm__("__executable_start");
static volatile int total;

static __attribute__((noinline)) void print_frames(int inner_line, int outer_line, int main_line)
{
    printf("%#tx\n", (const char *)__builtin_return_address(0) - 1 - image_start);
    printf("inner\ninlined.c:%d\nouter\ninlined.c:%d\nmain\ninlined.c:%d\n", inner_line, outer_line,
           main_line);
}

INLINED void inner(int outer_line, int main_line)
{
    print_frames(__LINE__, outer_line, main_line);
    total++;
}

INLINED void outer(int main_line)
{
    total++;
    inner(__LINE__, main_line);
}

int main(void)
{
    outer(__LINE__);
    return 0;
}

/* The linker drops this, and its DWARF then claims the addresses from 0 to well past main. */
void discarded(void);
void discarded(void)
{
    __asm__ volatile(".fill 16384, 4, 0");
    outer(__LINE__);
}
