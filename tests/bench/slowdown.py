"""How much a profiled program is slowed, beside perf record."""

import subprocess
import tempfile

from bench.measure import TUI_TOP, Command, alternate, show

ROUNDS = 21
# A fixed amount of work, timed from inside, so that the profiler's start and end do not count.
WORK = """
import json, time
start = time.monotonic()
for _ in range(2000):
    json.loads(json.dumps([{"n": i, "text": str(i)} for i in range(1000)]))
print(time.monotonic() - start)
"""


def seconds_under(profiler: Command) -> tuple[float]:
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run([*profiler, "/usr/bin/python3", "-c", WORK], cwd=folder,
                                capture_output=True, text=True, check=True)
    return (float(result.stdout),)


def main() -> None:
    (alone,), (ours,), (theirs,) = alternate(
        ROUNDS, lambda: seconds_under([]), lambda: seconds_under([TUI_TOP, "record", "--"]),
        lambda: seconds_under(["perf", "record", "-N", "-o", "perf.data", "--call-graph",
                               "dwarf,32768", "--"]))
    show("slowdown of the program, each at its defaults", f"{ours / alone - 1:+.1%}",
         f"{theirs / alone - 1:+.1%}", "no more than perf's", ours <= theirs)
