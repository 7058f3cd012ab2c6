/* A call tree in which each function is named after its callers, as in call_tree.py. The level above the
 * leaves is always inlined, so only DWARF can complete a stack. */
#include <time.h>

enum {
    TURNS = 50000,
};

static volatile unsigned long total;

/* The work after each call keeps it from being a tail call, and `seed` keeps functions from being merged. */
#define CALLER(kind, name)                                                                                   \
    static kind void name(void)                                                                              \
    {                                                                                                        \
        name##a();                                                                                           \
        name##b();                                                                                           \
        total++;                                                                                             \
    }
#define LEAF(name, seed)                                                                                     \
    static __attribute__((noinline)) void name(void)                                                         \
    {                                                                                                        \
        for (int turn = 0; turn < TURNS; turn++)                                                             \
            total += (seed);                                                                                 \
    }
#define TWIG(name)                                                                                           \
    LEAF(name##a, __COUNTER__ + 2)                                                                           \
    LEAF(name##b, __COUNTER__ + 2)                                                                           \
    CALLER(inline __attribute__((always_inline)), name)

TWIG(node_aa)
TWIG(node_ab)
TWIG(node_ba)
TWIG(node_bb)
CALLER(__attribute__((noinline)), node_a)
CALLER(__attribute__((noinline)), node_b)

/* A linker can give this section a segment of its own. */
static __attribute__((noinline, section(".far"))) void node(void)
{
    node_a();
    node_b();
    total++;
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        node();
    return 0;
}
