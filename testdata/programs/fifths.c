/* Spends a fifth of its time in `minor` and the rest in `major`. The argument multiplies minor's work. */
#include <stdlib.h>

enum {
    ROUNDS = 200,
    STEPS = 40000,
};

static volatile unsigned long state = 1;

static inline __attribute__((always_inline)) void spin(long steps)
{
    unsigned long value = state;
    for (long i = 0; i < steps; i++)
        value = (value ^ value >> 29) * 6364136223846793005UL + 1;
    state = value;
}

static __attribute__((noinline)) void minor(long factor)
{
    spin(factor * STEPS);
}

static __attribute__((noinline)) void major(long factor)
{
    spin(factor * STEPS);
}

int main(int count, char **arguments)
{
    long factor = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    for (int round = 0; round < ROUNDS; round++) {
        minor(2 * factor);
        major(8);
    }
    return 0;
}
