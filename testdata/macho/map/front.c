/* The object that is a file of its own. The macros make objects that must not be taken for it. */
#ifndef FACTOR
#define FACTOR 7
#endif
#ifndef HELPER
#define HELPER helper
#endif
#ifdef SHIFTED
#line 100
#endif

int puts(const char *text);
int abs(int value);
int util_one(int value);
int util_two(int value);
int long_named(int value);

static volatile int total;

static inline __attribute__((always_inline)) void add(int amount)
{
    total = total + amount * FACTOR;
}

__attribute__((visibility("hidden"))) int never_called(int value)
{
    return value * total;
}

static __attribute__((noinline)) void HELPER(int count)
{
    add(count);
#ifdef LONGER
    add(puts("longer"));
#endif
}

static __attribute__((noinline, nodebug)) int without_lines(int value)
{
    return value ^ total;
}

int front(int count)
{
    HELPER(abs(count));
    add(puts("front"));
    return util_one(count) + util_two(count) + long_named(count) + without_lines(count);
}
