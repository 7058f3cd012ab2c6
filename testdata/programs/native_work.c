/* Burns CPU under known call stacks. The argument picks one: calls, signal, clock or kernel. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The store that ends each function keeps its calls from becoming jumps. */
#define OWN_FRAME __attribute__((noinline))
static volatile unsigned long sink;

OWN_FRAME void burn(long rounds)
{
    volatile unsigned long state = 1;
    for (long i = 0; i < rounds; i++)
        state = state * 3 % 1000003;
    sink = state;
}

OWN_FRAME void light_caller(void)
{
    burn(100000);
    sink = 1;
}

OWN_FRAME void heavy_caller(void)
{
    light_caller();
    burn(300000);
    sink = 2;
}

OWN_FRAME void make_calls(void)
{
    for (int i = 0; i < 200; i++) {
        light_caller();
        heavy_caller();
    }
    sink = 3;
}

OWN_FRAME void on_signal(int number)
{
    burn(80000000);
    sink = number;
}

OWN_FRAME void send_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sink = raise(SIGUSR1);
}

OWN_FRAME void read_clock(void)
{
    struct timespec now = {0};
    for (int i = 0; i < 10000000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
    sink = now.tv_nsec;
}

OWN_FRAME void read_random_bytes(void)
{
    static char block[1 << 20];
    int device = open("/dev/urandom", O_RDONLY);
    for (int i = 0; i < 200; i++)
        sink = read(device, block, sizeof block);
    sink = close(device);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "calls";
    if (strcmp(mode, "signal") == 0)
        send_signal();
    else if (strcmp(mode, "clock") == 0)
        read_clock();
    else if (strcmp(mode, "kernel") == 0)
        read_random_bytes();
    else
        make_calls();
    return 0;
}
