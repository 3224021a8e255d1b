"""What following a Python, Java or Node program costs at 999 Hz, beside py-spy."""

import subprocess
import tempfile
import time
from pathlib import Path

from bench.measure import TUI_TOP, Command, alternate, cpu_so_far, show
from support.runtimes import FOREVER, PROGRAMS, fetched, find, started
from support.workloads import running

OPENING_SECONDS, MEASURED_SECONDS = 3, 6


def share_of_target(profiler: Command, pid: int) -> tuple[float]:
    """Its CPU time for each second of the target's, once symbols have been read."""
    with running(*profiler, pid, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(OPENING_SECONDS)
        before = cpu_so_far(process.pid), cpu_so_far(pid)
        time.sleep(MEASURED_SECONDS)
        return ((cpu_so_far(process.pid) - before[0]) / (cpu_so_far(pid) - before[1]),)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours = [TUI_TOP, "record", "-F", "999", "-o", Path(folder) / "profile.pb.gz", "-p"]
        spy = [fetched("py-spy", "py-spy"), "record", "--nonblocking", "--rate", "999", "--output",
               Path(folder) / "spy", "--pid"]
        for name, command, profilers in (
                ("Python", (find("python", "system", "python3"), PROGRAMS / "shares.py", "library"), (ours, spy)),
                ("Java", (find("openjdk", "system", "java"), PROGRAMS / "Shares.java", "busy"), (ours,)),
                ("Node", (find("nodejs", "system", "node"), PROGRAMS / "shares.js", "builtins"), (ours,))):
            with started(*command, FOREVER) as target:
                shares = alternate(3, *(lambda p=p: share_of_target(p, target.pid) for p in profilers))
            show(f"share of a core, {name}", f"{shares[0][0]:.1%}", f"py-spy {shares[1][0]:.1%}" if shares[1:] else "",
                 "", None)
