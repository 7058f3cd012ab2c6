// Spends its time in hotLoop.
public class Hot {
    static int hotLoop(int count) {
        int total = 0;
        for (int i = 0; i < count; i++) total = (total * 31 + i) % 9973;
        return total;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int round = 0; round < 2000; round++) sum += hotLoop(100000);
        System.exit(sum < 0 ? 1 : 0);
    }
}
