"""How much a profiled program is slowed in each mode, beside perf record."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.measure import TUI_TOP, Command, show
from support.waiting import per_task
from support.workloads import build

ROUNDS = 41
# A fixed amount of work, timed from inside, so that the profiler's start and end do not count.
PYTHON_WORK = """
import time
def work(depth):
    return work(depth - 1) if depth else sum(i * i % 7 for i in range(10000))
time.sleep(0.1)
start = time.monotonic()
for _ in range(1000):
    work(20)
print(time.monotonic() - start)
"""
PERF: Command = ["perf", "record", "-N", "-o", "perf.data", "--call-graph", "dwarf,32768"]


def seconds_of(command: Command) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return float(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout)


def slowdown(ratios: list[float]) -> str:
    """The median, and half the width of its 95% interval, by ranks."""
    ratios, reach = sorted(ratios), round(0.98 * len(ratios) ** 0.5)
    middle = len(ratios) // 2
    return f"{statistics.median(ratios) - 1:+.1%} ± {(ratios[middle + reach] - ratios[middle - reach]) / 2:.1%}"


def compare(mode: str, work: Command, ours: Command, theirs: Command) -> None:
    """Each run is held against the one without a profiler next to it, as the machine's speed wanders."""
    runs = [[seconds_of([*profiler, *work]) for profiler in ([*ours, "--"], [], [*theirs, "--"])]
            for _ in range(ROUNDS)]
    our_ratios, their_ratios = ([run[column] / run[1] for run in runs] for column in (0, 2))
    show(f"slowdown, {mode}", slowdown(our_ratios), slowdown(their_ratios), "no more than perf's",
         statistics.median(our_ratios) <= statistics.median(their_ratios))


def main() -> None:
    program = build(Path(__file__).with_name("fixed_work.c"), "-pthread")
    record: Command = [TUI_TOP, "record"]
    compare("CPU", [program, "1000"], record, [*PERF, "-F", "999"])
    compare("waiting", [program, "1000", "turns"], [*per_task(), *record, "-e", "off-cpu"],
            [*PERF, "-e", "context-switches", "-c", "1", "--switch-events"])
    compare("Python's frames", ["/usr/bin/python3", "-c", PYTHON_WORK], record, [*PERF, "-F", "999"])
