// A Java program with known stacks. Usage: Shares WORK SECONDS [JNI LIBRARY]
package demo;

import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.util.Arrays;

public class Shares {
    static long sink;

    static long mix(long value) {
        return value * 6364136223846793005L + (value >>> 29);
    }

    static long heavy(long count) {
        long total = sink;
        for (long i = 0; i < count; i++)
            total = mix(total) + i; // the hot line
        return total;
    }

    static long light(long count) {
        long total = sink;
        for (long i = 0; i < count; i++)
            total = mix(total) + i;
        return total;
    }

    static void busy() {
        sink += heavy(3000);
        sink += light(1000);
    }

    static native long spinInC(long count);

    static long calledBack(long count) {
        return heavy(count);
    }

    static final long[] numbers = new long[1 << 16];

    static void throughStubs() {
        sink += spinInC(100000);
        for (int i = 0; i < 4; i++)
            sink += Arrays.copyOf(numbers, numbers.length)[i];
    }

    static void even() {
        sink += heavy(3000);
    }

    static void odd() {
        sink += heavy(3000);
    }

    static int made;

    // Each class is compiled and soon unloaded, and the other gets its addresses.
    static void churn() throws Exception {
        String file = ++made % 2 == 0 ? "Even.class" : "Oddy.class";
        byte[] code = Shares.class.getResourceAsStream(file).readAllBytes();
        Class<?> type = MethodHandles.lookup().defineHiddenClass(code, true).lookupClass();
        Runnable task = (Runnable) type.getDeclaredConstructor().newInstance();
        for (int i = 0; i < 1000; i++)
            task.run();
        if (made % 3 == 0)
            System.gc();
    }

    static void nap(long milliseconds) throws InterruptedException {
        Thread.sleep(milliseconds);
    }

    static void bursts() throws InterruptedException {
        repeatBusy();
        nap(3);
    }

    static void ask_kernel() throws InterruptedException {
        Thread.yield();
        nap(10);
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 2)
            System.load(arguments[2]);
        long end = (long) (Double.parseDouble(arguments[1]) * 1e9);
        System.out.println("ready");
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            switch (arguments[0]) {
                case "busy" -> repeatBusy();
                case "stubs" -> throughStubs();
                case "churn" -> churn();
                case "bursts" -> bursts();
                case "ask_kernel" -> ask_kernel();
                default -> nap(600000);
            }
        }
    }

    static void repeatBusy() {
        for (int i = 0; i < 200; i++)
            busy();
    }
}

class Even implements Runnable {
    public void run() {
        Shares.even();
    }
}

class Oddy implements Runnable {
    public void run() {
        Shares.odd();
    }
}
