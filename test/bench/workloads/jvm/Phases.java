import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;

/**
 * Takes turns at three phases, which the JIT inlines, for the given number of rounds. It prints a
 * line once it is warm, and at the end the nanoseconds that each phase has taken since.
 */
final class Phases {
    private static final int WARMING_ROUNDS = 20_000;
    private static final int[] NUMBERS = new int[4000];
    private static long sink;

    private Phases() {}

    private static void divide() {
        long value = sink;
        for (int number : NUMBERS) {
            value = value / (value & 0xff | 1) + number + 1234567891234567L;
        }
        sink = value;
    }

    private static void collect() {
        Map<Integer, Integer> counts = new TreeMap<>();
        for (int i = 0; i < 500; i++) {
            counts.merge(i * 7919 % 251, 1, Integer::sum);
        }
        sink += counts.size();
    }

    private static void resolve() throws IOException {
        sink += new File("/usr/../usr/lib/.").getCanonicalPath().length();
    }

    private static void round(long[] ns) throws IOException {
        long start = System.nanoTime();
        divide();
        long divided = System.nanoTime();
        collect();
        long collected = System.nanoTime();
        resolve();
        ns[0] += divided - start;
        ns[1] += collected - divided;
        ns[2] += System.nanoTime() - collected;
    }

    private static void warm() throws IOException {
        for (int i = 0; i < WARMING_ROUNDS; i++) {
            round(new long[3]);
        }
    }

    private static void measure(int rounds) throws IOException {
        long[] ns = new long[3];
        for (int i = 0; i < rounds; i++) {
            round(ns);
        }
        System.out.println("divide " + ns[0] + "\ncollect " + ns[1] + "\nresolve " + ns[2]);
    }

    public static void main(String[] arguments) throws IOException {
        warm();
        System.out.println();
        measure(Integer.parseInt(arguments[0]));
    }
}
