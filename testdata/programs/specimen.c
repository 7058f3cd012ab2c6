/* A program that tests read but never run: synthetic samples point into its functions. */
int specimen_leaf(int value);
int specimen_middle(int value);

int specimen_leaf(int value)
{
    return value * value + 3 * value + 1;
}

/* Stripping takes this name away, and leaves its neighbours' in the dynamic table. */
static int specimen_private(int value)
{
    return specimen_leaf(value) + specimen_leaf(value + 1);
}

int specimen_middle(int value)
{
    return specimen_private(value) + specimen_private(value + 2);
}

int main(int count, char **arguments)
{
    (void)arguments;
    return specimen_middle(count) == 0;
}
