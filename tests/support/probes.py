"""Gives tests a tracefs, in a mount namespace of their own, and reads what probes print."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.product import TUI_TOP, environment, wait_until
from support.workloads import build, running, source_of

TRACEFS = "/sys/kernel/tracing"
WITH_TRACEFS = ("unshare", "--mount", "sh", "-c",
                f'mountpoint -q {TRACEFS} || mount -t tracefs none {TRACEFS}; exec "$@"', "sh")
HIT = re.compile(r"(\d+\.\d{6}) (.+) (\d+) (\w+):(.*)")


def _read_uprobes():
    return subprocess.run([*WITH_TRACEFS, "cat", f"{TRACEFS}/uprobe_events"], text=True,
                          capture_output=True, check=False)


needs_uprobes = pytest.mark.skipif(_read_uprobes().returncode != 0,
                                   reason="uprobes need root and a kernel that has them")


def uprobes(part):
    """The kernel's lines that hold this text. Other tests have probes of their own."""
    return [line for line in _read_uprobes().stdout.splitlines() if str(part) in line]


def marked_line(source, mark):
    """FILE:N for the line that ends in the comment /* mark */."""
    lines = source_of(source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */")]
    return f"{source}:{number}"


def hits(output):
    """Each line of `probe --trace` as "EVENT name=value ..."."""
    found = [HIT.fullmatch(line) for line in output.splitlines()]
    assert all(found), output
    return [hit[4] + hit[5] for hit in found]


@contextmanager
def tracing(*args, prefix=(), **options):
    """A running `tui-top probe ARGS` whose probes are set. `said` is its stderr so far."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with running(*WITH_TRACEFS, *prefix, TUI_TOP, "probe", *args, env=environment(),
                 **options) as process:
        process.said = ""
        while " set at " not in process.said:
            process.said += (line := process.stderr.readline())
            assert line, process.said
        yield process


class Obedient:
    """A running workload that takes its orders from a FIFO."""

    def __init__(self, process, program, orders):
        self.process, self.pid, self.program, self._orders = process, process.pid, program, orders

    def send(self, line):
        with open(self._orders, "w", encoding="ascii") as orders:
            print(line, file=orders)

    def order(self, word, count=1):
        """Waits until it has been carried out."""
        self.send(f"{word} {count}")
        assert self.process.stdout.readline() == f"done {word} {count}\n"


@contextmanager
def obedient(folder, *flags, program=None, name="probe_calls"):
    """probe_calls.cc, from a copy of its own, so that its name finds one test's probes."""
    folder.mkdir(exist_ok=True)
    if not program:
        program = folder / name
        program.write_bytes(build("probe_calls.cc", "-pthread", *flags).read_bytes())
        program.chmod(0o755)
    os.mkfifo(orders := folder / "orders")
    with running(program, orders, stdout=subprocess.PIPE, text=True) as process:
        workload = Obedient(process, program, orders)
        workload.order("nothing")
        yield workload


@contextmanager
def requesting(folder, pace):
    """probe_paths.c, from a copy of its own, making requests without end: "hot" or "steady"."""
    shutil.copy(build("probe_paths.c"), program := folder / "probe_paths")
    (counter := folder / "count").write_bytes(bytes(8))

    def calls():
        return int.from_bytes(counter.read_bytes(), sys.byteorder)

    def wait_for_calls(count):
        goal = calls() + count
        wait_until(lambda: calls() >= goal, f"{count} more calls")

    # On a busy machine it must still get the CPU that it takes to be hot.
    with running("nice", "-n", -8, program, pace, counter) as process:
        process.program, process.calls, process.wait_for_calls = program, calls, wait_for_calls
        wait_for_calls(1)
        yield process


def is_armed(process, function):
    """Does the function's first instruction in memory differ from that in the file?"""
    symbols = subprocess.run(["nm", process.program], capture_output=True, text=True, check=True).stdout
    offset = int(re.search(rf"(\w+) T {function}$", symbols, re.MULTILINE)[1], 16)
    with open(f"/proc/{process.pid}/maps", encoding="utf-8") as maps, \
            open(f"/proc/{process.pid}/mem", "rb") as memory, open(process.program, "rb") as file:
        base = int(maps.read().split("-")[0], 16)
        return os.pread(memory.fileno(), 4, base + offset) != os.pread(file.fileno(), 4, offset)
