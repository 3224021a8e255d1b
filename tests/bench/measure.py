"""How the benchmarks measure: CPU, memory, and medians of alternating runs."""

import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from support.product import PLAIN_TUI_TOP, environment
from support.workloads import WORKLOADS, build_go

Command = list[str | Path]
TUI_TOP = PLAIN_TUI_TOP


def compile_of(copies: int) -> Command:
    return ["g++", "-O2", f"-DCOPIES={copies}", "-S", "-o", "/dev/null", WORKLOADS / "templates.cc"]


def compile_lasting(seconds: float) -> Command:
    one, five = (cost_of(compile_of(copies)).cpu_seconds for copies in (1, 5))
    return compile_of(max(1, round(1 + 4 * (seconds - one) / (five - one))))


def workload(name: str, seconds: float) -> Command:
    """A command that keeps one CPU busy for about that long, or for longer."""
    if name == "python":
        return ["/usr/bin/python3", WORKLOADS / "varied.py", str(seconds)]
    if name == "go":
        return [build_go("go_chains.go"), str(seconds), "hash"]
    if name == "storm":
        return ["sh", "-c", f"for i in $(seq {int(seconds * 1000)}); do /bin/true; done"]
    return compile_lasting(seconds)


@dataclass
class Cost:
    cpu_seconds: float
    peak_mib: float


def family(pid: int) -> Iterator[int]:
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(int(child))


def cpu_so_far(pid: int) -> float:
    """Seconds used by a running process with its children, living or reaped."""
    seconds = 0.0
    for member in family(pid):
        reaped_ticks = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()[13:15]
        process_clock = ~member << 3 | 2  # as clock_getcpuclockid() makes it
        seconds += time.clock_gettime(process_clock) + sum(map(int, reaped_ticks)) / 100
    return seconds


def cost_of(command: Command, **variables: Path) -> Cost:
    """Runs a command to its end. The CPU of its children counts; the peak is of the largest."""
    with tempfile.NamedTemporaryFile("r") as peak:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        # A child of Python would start with Python's peak as its own.
        subprocess.run([shutil.which("time") or "time", "-f", "%M", "-o", peak.name, *command],
                       env=environment(**variables), check=True, stdin=subprocess.DEVNULL,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Cost(cpu, int(peak.read()) / 1024)


def alternate(rounds: int, *runs: Callable[[], tuple[float, ...]]) -> list[tuple[float, ...]]:
    """For each of the runs, the median of each of its figures."""
    results = [[run() for run in runs] for _ in range(rounds)]
    return [tuple(map(statistics.median, zip(*of_one_run))) for of_one_run in zip(*results)]


def show(measure: str, ours: str, theirs: str, goal: str, met: bool | None) -> None:
    verdict = {True: "met", False: "NOT MET", None: ""}[met]
    print(f"{measure:<50} {ours:>16} {theirs:>18}  {goal:<22} {verdict}", flush=True)


def show_ratio(measure: str, ours: float, theirs: float, unit: str, goal: int | None) -> None:
    """`goal` is how many times cheaper than perf tui-top must be."""
    ratio = f"1/{theirs / ours:.1f}" + (f", goal 1/{goal}" if goal else "")
    show(measure, f"{ours:.3g} {unit}", f"{theirs:.4g} {unit}", ratio, goal and ours * goal <= theirs)
