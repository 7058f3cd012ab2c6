/* Ten times over, burns 10 ms of CPU and then sleeps for 30 ms. */
#include <time.h>
#include <unistd.h>

static volatile long sink;

static void burn(void)
{
    clock_t end = clock() + CLOCKS_PER_SEC / 100;
    while (clock() < end) {
        for (int i = 0; i < 10000; i++)
            sink++;
    }
}

static void nap(void)
{
    usleep(30000);
}

int main(void)
{
    for (int round = 0; round < 10; round++) {
        burn();
        nap();
    }
    return 0;
}
