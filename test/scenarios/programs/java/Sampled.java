package t;

import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Plain Java for trace-ctl to look at. The arguments pick a job and the number of its rounds. With
 * 0 rounds it writes the file "pid" and prints a line after 1,000, and goes on until its input
 * ends.
 */
final class Sampled {
    static final int[] NUMBERS = new int[20000];
    private static final Shape[] SHAPES = {new Square(), new Circle(), new Line()};
    private static final Object LOCK = new Object();
    private static volatile long sink;

    private Sampled() {}

    static void resolve() throws IOException {
        sink += new File("/usr/../usr/lib/.").getCanonicalPath().length();
    }

    /** Has no safepoint once it is inlined. */
    static long scramble(long value) {
        return value / (value & 0xff | 1) + value / (value & 0xfff | 3) + 1234567891234567L;
    }

    static long scrambleAll(long value) {
        for (int number : NUMBERS) {
            value = scramble(value + number);
        }
        return value;
    }

    /** Takes no time, and has the next safepoint after the loop. */
    static void publish(long value) {
        sink = value + Thread.currentThread().getState().ordinal();
    }

    static void inlined() {
        publish(scrambleAll(sink));
    }

    interface Shape {
        long area(int size);
    }

    static final class Square implements Shape {
        @Override
        public long area(int size) {
            return fibonacci(size % 9);
        }
    }

    static final class Circle implements Shape {
        @Override
        public synchronized long area(int size) {
            return (long) Math.pow(size, 1.5) + NUMBERS.clone().length / 8;
        }
    }

    static final class Line implements Shape {
        @Override
        public long area(int size) {
            try {
                return refuse(size, 1, 2, 3, 4, 5, 6, 7, 8);
            } catch (IllegalStateException expected) {
                return 0;
            }
        }
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    /** Some of its arguments are passed on the stack. */
    static long refuse(int size, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (size % 64 == 2) {
            throw new IllegalStateException();
        }
        return a + b + c + d + e + f + g + h;
    }

    /** Is loaded again and again, so that the JVM compiles it anew and unloads it. */
    public static final class Guest {
        private Guest() {}

        public static long visit(int size) {
            long sum = 0;
            for (int i = 0; i < size; i++) {
                sum += i == size - 2 ? Long.toString(sum).length() : sum % 7;
            }
            return sum;
        }
    }

    static void invite() throws Exception {
        URL[] classes = {Sampled.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(classes, null)) {
            Method visit = loader.loadClass("t.Sampled$Guest").getMethod("visit", int.class);
            sink += (Long) visit.invoke(null, 200000);
        }
    }

    static void churn(int round) throws Exception {
        for (int i = 0; i < 600; i++) {
            sink += SHAPES[i % 50 == 0 ? 1 : i % 2 * 2].area(i / 2 + round % 2);
        }
        if (round % 20 == 0) {
            invite();
        }
        if (round % 200 == 0) {
            System.gc();
        }
    }

    static void knock() {
        synchronized (LOCK) {
            sink++;
        }
    }

    static void exitWithInput() {
        try {
            try (PrintStream file = new PrintStream("pid")) {
                Class<?> handle = Class.forName("java.lang.ProcessHandle");
                file.print(handle.getMethod("pid").invoke(handle.getMethod("current").invoke(null)));
            }
            System.out.println();
            sink += System.in.read();
        } catch (IOException | ReflectiveOperationException error) {
            System.exit(1);
        }
        System.exit(0);
    }

    static void hang() {
        synchronized (LOCK) {
            Thread[] knockers = {new Thread(Sampled::knock), new Thread(Sampled::knock)};
            for (Thread knocker : knockers) {
                knocker.start();
                while (knocker.getState() != Thread.State.BLOCKED) {
                    Thread.yield();
                }
            }
            exitWithInput();
        }
    }

    /** Yields deep in a stack, of which the JVM then brings back only a part. */
    static long dive(int depth) {
        if (depth > 0) {
            return dive(depth - 1) + 1;
        }
        Thread.yield();
        inlined();
        return 0;
    }

    static void virtual(int round) throws Exception {
        ExecutorService threads =
            (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
                .invoke(null);
        Callable<Long> task = () -> dive(round % 2 * 200 + 2);
        sink += threads.submit(task).get();
        threads.shutdown();
    }

    static void work(String job, int round) throws Exception {
        switch (job) {
            case "resolve":
                resolve();
                break;
            case "inlined":
                inlined();
                break;
            case "churn":
                churn(round);
                break;
            case "virtual":
                virtual(round);
                break;
            default:
                hang();
                break;
        }
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[1]);
        for (int round = 0; rounds == 0 || round < rounds; round++) {
            work(arguments[0], round);
            if (rounds == 0 && round == 1000) {
                new Thread(Sampled::exitWithInput).start();
            }
        }
    }
}
