/* deep DEPTH [MILLISECONDS]: burns CPU in `burn`, below that many calls that take FRAME_SIZE bytes each. */
#include <stdlib.h>
#include <time.h>

static volatile long sink;

__attribute__((noinline)) static void burn(void)
{
    for (int i = 0; i < 1000000; i++)
        sink++;
}

__attribute__((noinline)) static void descend(long depth, clock_t end)
{
    volatile char room[FRAME_SIZE];
    room[depth % FRAME_SIZE] = 1;
    if (depth > 1)
        descend(depth - 1, end);
    while (clock() < end)
        burn();
    sink += room[depth % FRAME_SIZE];
}

int main(int count, char **arguments)
{
    long milliseconds = count > 2 ? strtol(arguments[2], NULL, 10) : 120;
    descend(count > 1 ? strtol(arguments[1], NULL, 10) : 1, clock() + milliseconds * (CLOCKS_PER_SEC / 1000));
    return 0;
}
