/* Two members of the archive are called util.o, and each has a local function called `step`. */
static __attribute__((noinline)) int step(int value)
{
    return value * value + 1;
}

int util_one(int value)
{
    return step(value) * 3;
}
