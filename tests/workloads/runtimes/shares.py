"""Python programs with known stacks. Usage: shares.py WORK SECONDS

When the time is up, or on SIGTERM, it prints each timed function's CPU time as JSON.
"""

import collections
import difflib
import json
import os
import signal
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
    heavy(1000000)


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


def nap_for_long():
    time.sleep(600)


def ask_kernel():
    os.getppid()
    time.sleep(0.01)


def library():
    """Spreads its time over many functions."""
    with open(difflib.__file__, encoding="utf-8") as file:
        lines = file.readlines()[100:160]
    list(difflib.ndiff(lines, [line.replace("the", "a") for line in lines]))
    for _ in range(5):
        json.dumps([{"line": line, "words": line.split()} for line in lines], indent=1)


def main():
    work = globals()[sys.argv[1]]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    print("ready", flush=True)
    try:
        while time.process_time() + sum(os.times()[2:4]) < float(sys.argv[2]):
            work()
    finally:
        print(json.dumps(spent))


main()
