"""The CPU of `probe -L` and `-V` on Debian's vmlinux, beside perf probe. tui-top keeps no cache."""

import statistics
from functools import partial

from bench.measure import TUI_TOP, Command, alternate, cost_of, show_ratio
from support import kernel

FUNCTIONS = ("vfs_read", "tcp_sendmsg", "tcp_abort", "x86_family")
ROUNDS = 5


def cpu_of(command: Command) -> tuple[float]:
    return (cost_of(command).cpu_seconds,)


def main() -> None:
    files: Command = ["probe", "-k", kernel.vmlinux(), "-s", kernel.source_dir()]
    for action in ("-L", "-V"):
        ours, theirs = [], []
        for function in FUNCTIONS:
            (our_cpu,), (their_cpu,) = alternate(
                ROUNDS, *[partial(cpu_of, [tool, *files, action, function])
                          for tool in (TUI_TOP, "perf")])
            show_ratio(f"CPU, probe {action} {function}", our_cpu, their_cpu, "s", None)
            ours.append(our_cpu)
            theirs.append(their_cpu)
        show_ratio(f"CPU, probe {action}, geometric mean", statistics.geometric_mean(ours),
                   statistics.geometric_mean(theirs), "s", 10 if action == "-L" else None)
