"""Runs the live screen under process churn, and requires that it levels off.

A profile keeps its history, so it grows until it meets its ceiling. The rate is high enough for that
to happen early in the run, whose length is SOAK_SECONDS, or 20 minutes.
"""

import os
import re
import shlex
import shutil
import tempfile
import time
from pathlib import Path

from bench.live_cost import SIZE, profiler_pid
from bench.measure import TUI_TOP, show, workload
from support.terminal import Terminal
from support.workloads import build

READINGS = 20
HERTZ = 10_000


def churn(folder: Path) -> str:
    """Short programs without end, one of them a new file with no build ID each time."""
    program = shutil.copy(build("chains.c", "-Wl,--build-id=none"), folder / "original")
    python = shlex.join(map(str, workload("python", 0.2)))
    return (f"cd {folder}; i=0; while :; do i=$((i + 1)); cp {program} p$i; ./p$i 0.02 thread; rm p$i; "
            f"for _ in $(seq 30); do /bin/true; done; {python}; done")


def main() -> None:
    seconds = float(os.environ.get("SOAK_SECONDS", 1200))
    mebibytes, descriptors = [], []
    with tempfile.TemporaryDirectory() as folder, \
         Terminal(TUI_TOP, "-F", HERTZ, "--window", "10", "--", "sh", "-c", churn(Path(folder)),
                  size=SIZE) as terminal:
        terminal.wait_for("samples")
        pid = profiler_pid(terminal)
        for reading in range(READINGS):
            time.sleep(seconds / READINGS)
            terminal.press(str(1 + reading % 5))
            status = Path(f"/proc/{pid}/status").read_text()
            mebibytes.append(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) // 1024)
            descriptors.append(len(os.listdir(f"/proc/{pid}/fd")))
        terminal.quit()
    print("MiB:", *mebibytes, "\ndescriptors:", *descriptors)
    for name, readings in (("MiB", mebibytes), ("descriptors", descriptors)):
        earlier, last = max(readings[:-READINGS // 4]), max(readings[-READINGS // 4:])
        show(f"soak of {seconds:.0f} s: {name}, peak of the last quarter", str(last), "",
             f"at most {earlier} + 5%", last <= earlier * 1.05)


if __name__ == "__main__":
    main()
