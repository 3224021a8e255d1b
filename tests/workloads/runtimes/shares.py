"""Python programs with known stacks. Usage: shares.py WORK SECONDS. Prints each function's CPU time as JSON."""

import collections
import json
import os
import sys
import threading
import time

spent = collections.Counter()


def timed(function, *arguments):
    began = time.thread_time()
    function(*arguments)
    spent[function.__qualname__] += time.thread_time() - began


def heavy(count):
    total = 0
    for i in range(count):
        total += i * i % 7  # the hot line
    return total


class Shape:
    def light(self, count):
        total = 0
        for i in range(count):
            total += i * i % 7
        return total


def nap():
    time.sleep(0.003)


def bursts():
    """Computes for about 3 ms, and then sleeps."""
    timed(heavy, 45000)
    timed(Shape().light, 15000)
    timed(nap)


def busy():
    timed(heavy, 90000)
    timed(Shape().light, 30000)


def größe(item):
    return heavy(300)


def numbers():
    for _ in range(100):
        yield heavy(300)


def through_c():
    sorted(range(100), key=größe)
    sum(numbers())


GENERATED = """
def made_{0}():
    return marker()
"""


def even():
    return heavy(20000)


def odd():
    return heavy(20000)


def churn():
    """Each function is freed before the next is made, which so gets its addresses."""
    spent["made"] += 1
    number = spent["made"]
    scope = {"marker": odd if number % 2 else even}
    exec(compile(GENERATED.format(number), f"made_{number}.py", "exec"), scope)
    if number % 8 < 2:
        for _ in range(30):
            scope[f"made_{number}"]()
    scope[f"made_{number}"]()
    scope.clear()


def in_thread():
    heavy(100000)


def in_child():
    heavy(2000000)


def family():
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    if not os.fork():
        in_child()
        os._exit(0)
    os.wait()


def wait_for_input():
    print("ready", flush=True)
    sys.stdin.read(1)


def ask_kernel():
    os.getppid()
    time.sleep(0.01)


def main():
    work = globals()[sys.argv[1]]
    while time.process_time() + sum(os.times()[2:4]) < float(sys.argv[2]):
        work()
    print(json.dumps(spent))


main()
