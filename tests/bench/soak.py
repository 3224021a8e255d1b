"""Runs the live screen while new programs arrive all the time, and requires that it levels off.

A profile keeps its history, so it grows until it meets its ceiling. The run lasts SOAK_SECONDS, or
20 minutes, at SOAK_HERTZ, or the default rate.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from itertools import count
from pathlib import Path
from typing import NoReturn

from bench.live_cost import SIZE, profiler_pid
from bench.measure import TUI_TOP, show, workload
from support.farm import Farm, large_program
from support.terminal import Terminal
from support.workloads import build

READINGS = 20
KEPT_PROGRAMS = 100
HERTZ = int(os.environ.get("SOAK_HERTZ", 999))


def churn(folder: Path) -> NoReturn:
    """A build farm, a new file with no build ID, a storm of tiny programs and some Python, in turn."""
    farm, without_id = Farm(large_program()), build("chains.c", "-Wl,--build-id=none")
    made: deque[Path] = deque()
    for number in count():
        made.append(farm.write(folder, number))
        subprocess.run([made[-1]], check=True)
        if number % 20 == 0:
            made.append(Path(shutil.copy(without_id, folder / f"chains{number}")))
            subprocess.run([made[-1], "0.02", "thread"], check=True)
            subprocess.run(["sh", "-c", "for _ in $(seq 30); do /bin/true; done"], check=True)
            subprocess.run(workload("python", 0.2), check=True)
        while len(made) > KEPT_PROGRAMS:
            made.popleft().unlink()
    raise AssertionError("count() has no end")


def main() -> None:
    seconds = float(os.environ.get("SOAK_SECONDS", 1200))
    mebibytes, descriptors = [], []
    with tempfile.TemporaryDirectory() as folder, \
         Terminal(TUI_TOP, "-F", HERTZ, "--window", "10", "--", sys.executable, "-m", "bench.soak", folder,
                  size=SIZE, cwd=Path(__file__).parents[1]) as terminal:
        terminal.wait_for("samples")
        pid = profiler_pid(terminal)
        for reading in range(READINGS):
            time.sleep(seconds / READINGS)
            terminal.press(str(1 + reading % 5))
            status = Path(f"/proc/{pid}/status").read_text()
            mebibytes.append(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) // 1024)
            descriptors.append(len(os.listdir(f"/proc/{pid}/fd")))
        print(terminal.text().splitlines()[0])
        terminal.quit()
    print("MiB:", *mebibytes, "\ndescriptors:", *descriptors)
    for name, readings in (("MiB", mebibytes), ("descriptors", descriptors)):
        earlier, last = max(readings[:-READINGS // 4]), max(readings[-READINGS // 4:])
        show(f"soak of {seconds:.0f} s: {name}, peak of the last quarter", str(last), "",
             f"at most {earlier} + 5%", last <= earlier * 1.05)


if __name__ == "__main__":
    churn(Path(sys.argv[1])) if sys.argv[1:] else main()
