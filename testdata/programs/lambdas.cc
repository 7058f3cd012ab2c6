// Lambdas and other functions to which gcc gives no linkage name. Each spins for the same time.
#define INLINE __attribute__((always_inline))
#define SPIN(factor) for (int i = 0; i < 15000000; i++) x = x * factor + (x >> 5); return x

namespace outer {
namespace {
struct Hidden {
    INLINE long step(long x) { SPIN(31); }
};
}

struct Job {
    long run(long seed);
};

long Job::run(long seed)
{
    auto first = [](long x) INLINE { SPIN(33); };
    auto left = [](long x) INLINE { SPIN(35); }; auto right = [](long x) INLINE { SPIN(37); };
    auto apart = [](long x) __attribute__((noinline)) { SPIN(39); };
    auto both = [](long x) INLINE { SPIN(41); };
    auto volatile pointer = &decltype(both)::operator();
    return Hidden().step((both.*pointer)(both(apart(right(left(first(seed)))))));
}
}

int main(int count, char **)
{
    return outer::Job().run(count) == 7;
}
