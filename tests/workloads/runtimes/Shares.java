// A Java program with known stacks. Usage: Shares WORK SECONDS [JNI LIBRARY]
package demo;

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

    static void nap() throws InterruptedException {
        System.out.println("ready");
        Thread.sleep(60000);
    }

    public static void main(String[] arguments) throws InterruptedException {
        if (arguments.length > 2)
            System.load(arguments[2]);
        long end = (long) (Double.parseDouble(arguments[1]) * 1e9);
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            switch (arguments[0]) {
                case "busy" -> repeatBusy();
                case "stubs" -> throughStubs();
                default -> nap();
            }
        }
    }

    static void repeatBusy() {
        for (int i = 0; i < 200; i++)
            busy();
    }
}
