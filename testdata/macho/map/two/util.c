/* Two members of the archive are called util.o, and each has a local function called `step`. */
static __attribute__((noinline)) int step(int value)
{
    return value * value - 2;
}

int util_two(int value)
{
    return step(value) * 3;
}
