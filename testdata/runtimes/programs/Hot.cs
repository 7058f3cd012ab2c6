// Spends its time in HotLoop.
public static class Hot
{
    static int HotLoop(int count)
    {
        int total = 0;
        for (int i = 0; i < count; i++) total = (total * 31 + i) % 9973;
        return total;
    }

    public static int Main()
    {
        long sum = 0;
        for (int round = 0; round < 2000; round++) sum += HotLoop(100000);
        return sum < 0 ? 1 : 0;
    }
}
