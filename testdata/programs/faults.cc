// Commits the fault that its argument names, for a sanitizer to report.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace app {
long counters[8];
char *volatile kept;

static inline __attribute__((always_inline)) int peek(volatile int *cells, int at)
{
    return cells[at];
}

template <class T> __attribute__((noinline)) T next(T *cells, int at)
{
    return peek(cells, at) + 1;
}

// The sanitizer does not take a relaxed flag for an order, so it sees the same race each time.
int has_bumped;
void *bump(void *)
{
    counters[3] = 1;
    __atomic_store_n(&has_bumped, 1, __ATOMIC_RELAXED);
    return nullptr;
}

__attribute__((noinline)) void race()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, bump, nullptr);
    while (!__atomic_load_n(&has_bumped, __ATOMIC_RELAXED))
        usleep(1000);
    usleep(20000);
    counters[3] = 2;
    pthread_join(thread, nullptr);
}

__attribute__((noinline)) void leak()
{
    for (int i = 0; i < 100; i++)
        kept = new char[24];
}
} // namespace app

int main(int, char **arguments)
{
    int *cells = static_cast<int *>(malloc(8));
    cells[0] = 2147483647;
    if (!strcmp(arguments[1], "overflow"))
        app::next(cells, 0);
    if (!strcmp(arguments[1], "unset") && app::next(cells, 1) == 3)
        usleep(1);
    free(cells);
    if (!strcmp(arguments[1], "freed"))
        app::next(cells, 1);
    if (!strcmp(arguments[1], "race"))
        app::race();
    if (!strcmp(arguments[1], "leak"))
        app::leak();
    return 0;
}
