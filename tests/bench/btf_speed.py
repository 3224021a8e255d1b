"""The CPU of `probe -V` from BTF, beside `bpftrace -lv`, in the guest with no debug package."""

import tempfile

from bench.measure import TUI_TOP, Command, alternate, show, show_ratio
from support.guest import Guest

MEASURE = "CPU, probe -V vfs_read from BTF (peer: bpftrace)"
ROUNDS = 5


def main() -> None:
    if reason := Guest.why_not():
        show(MEASURE, "-", "-", reason, False)
        return
    with tempfile.TemporaryDirectory() as shared, Guest(shared) as guest:
        def cpu_of(command: Command) -> tuple[float]:
            result = guest.run("/usr/bin/time", "-f", "%U %S", *command)
            assert "size_t" in result.stdout, result
            return (sum(map(float, result.stderr.splitlines()[-1].split())),)

        runs = (lambda: cpu_of([TUI_TOP, "probe", "-V", "vfs_read"]),
                lambda: cpu_of(["bpftrace", "-lv", "kfunc:vfs_read"]))
        alternate(1, *runs)  # fills the guest's page cache
        (ours,), (theirs,) = alternate(ROUNDS, *runs)
        show_ratio(MEASURE, ours, theirs, "s", 2)
