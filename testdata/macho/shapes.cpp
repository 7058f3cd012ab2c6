/* A library with nested inline functions, a C++ name, and a local function between two exported ones. */
#define INLINE static inline __attribute__((always_inline))
#define APART __attribute__((noinline))

static volatile int total;

INLINE void add(int amount)
{
    total = total + amount;
}

INLINE void add_square(int side)
{
    add(side * side);
    total = total ^ side;
}

static void hidden(int count);

extern "C" APART void first(int count)
{
    hidden(count);
    add(1);
}

static APART void hidden(int count)
{
    for (int side = 0; side < count; side++)
        add_square(side);
}

namespace shapes
{
APART int area(int side)
{
    add_square(side);
    return total;
}
} // namespace shapes

extern "C" APART int last(int side)
{
    return shapes::area(side) + 1;
}
