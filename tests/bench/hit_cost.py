"""What a probe's hit costs beside bpftrace's, and what the guard lets a hot target lose."""

import re
import resource
import subprocess
from functools import partial

from bench.measure import TUI_TOP, Command, alternate, show
from support.probes import WITH_TRACEFS
from support.product import environment
from support.workloads import build

ROUNDS = 7
CALLS = 500_000
GUARDED_CALLS = 60_000_000


def seconds_of(command: Command) -> tuple[float, float]:
    """The CPU of the workload's loop, and that of everything."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run([*WITH_TRACEFS, *map(str, command)], env=environment(), check=True, text=True,
                            capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (float(re.search(r"burst took (\S+)", result.stderr)[1]),
            after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def hit_cost(command_for) -> tuple[float, float]:
    """Microseconds, without the tool's start."""
    many, none = seconds_of(command_for(CALLS)), seconds_of(command_for(0))
    return (many[0] - none[0]) / CALLS * 1e6, (many[1] - none[1]) / CALLS * 1e6


def compare(name: str, probe: str, predicate: str) -> None:
    program = build("probe_paths.c")
    ours, theirs = alternate(
        ROUNDS,
        partial(hit_cost, lambda calls: [TUI_TOP, "probe", "--summary", "--trace", probe,
                                         "--", program, "burst", calls]),
        partial(hit_cost, lambda calls: ["bpftrace", "-e", f"uprobe:{program}:submit {predicate} {{ @ = count(); }}",
                                         "-c", f"{program} burst {calls}"]))
    for whose, our_cost, their_cost in zip(("target", "target and tool"), ours, theirs):
        show(f"CPU of a {name} hit, {whose} (peer: bpftrace)", f"{our_cost:.2f} us", f"{their_cost:.2f} us",
             f"{our_cost / their_cost:.2f} times", our_cost <= their_cost)


def guard() -> None:
    burst = [build("probe_paths.c", "-DWORK=300"), "burst", GUARDED_CALLS]
    probes = ("submit", "submit len if len > 4096", "submit%call")
    (alone, _), *probed = alternate(3, partial(seconds_of, burst), *[
        partial(seconds_of, [TUI_TOP, "probe", "--summary", "--max-rate", 10000, "--trace", probe, "--", *burst])
        for probe in probes])
    for probe, (seconds, _) in zip(probes, probed):
        show(f"Slowdown under the guard, {probe}", f"{100 * (seconds / alone - 1):.1f}%", "", "", None)


def main() -> None:
    compare("counted", "submit", "")
    compare("filtered", "submit if len > 4096", "/(int32)arg0 > 4096/")
    guard()
