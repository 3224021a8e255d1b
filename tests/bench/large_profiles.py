"""Opening, filtering and refusing large files, and how far the screen falls behind ever-new stacks."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from dataclasses import astuple
from pathlib import Path

from bench.key_latency import NAMED_KEYS, screen_on, write_profile
from bench.measure import TUI_TOP, alternate, cost_of, cpu_so_far, show
from support.terminal import Terminal
from support.workloads import build, running

ROUNDS = 3
FILTERS = {"no kernel": ("K", "K"), "recursion collapsed": ("r", "r")}
TOO_MANY_NAMES = 4_300_000
MARKS, SECONDS_BETWEEN_MARKS = 12, 2


def show_cost(measure: str, *command: str | Path) -> None:
    ((seconds, mebibytes),) = alternate(ROUNDS, lambda: astuple(cost_of(list(command))))
    show(measure, f"{seconds:.2f} s", f"{mebibytes:.0f} MiB", "", None)


def filters(path: Path) -> None:
    with screen_on(path) as screen:
        def time_numbers(key: str) -> tuple[float, float]:
            pressed, cpu = time.perf_counter(), cpu_so_far(screen.pid)
            os.write(screen.master, NAMED_KEYS.get(key, key).encode())
            return (screen.read_until_idle("*") or pressed) - pressed, cpu_so_far(screen.pid) - cpu

        for name, keys in FILTERS.items():
            results = alternate(ROUNDS, *(lambda key=key: time_numbers(key) for key in keys))
            for label, (seconds, cpu) in zip((name, "and back"), results):
                show(f"New numbers: {label}", f"{seconds:.2f} s", f"{cpu:.2f} s of CPU", "0.5 s", seconds <= 0.5)


def files() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_profile(folded := Path(folder) / "million.folded")
        subprocess.run([TUI_TOP, "report", folded, "-o", saved := Path(folder) / "million.pb.gz"], check=True,
                       capture_output=True)
        show_cost("CPU and memory: pprof of a million stacks", TUI_TOP, "report", saved, "--stdio")
        filters(saved)
        folded.write_text("".join(f"app;main;function_{number} 1\n" for number in range(TOO_MANY_NAMES)))
        show_cost("The same to refuse 4.3 million names", "sh", "-c", '! "$@"', "sh", TUI_TOP, "report", folded,
                  "--stdio")


def lag() -> None:
    """From a thread's new name to its row. The refresh is short, so that little of that is its wait."""
    lags = []
    with running(build("ever_new.c")) as target, \
            Terminal(TUI_TOP, "-F", 10000, "-d", 0.1, "-p", target.pid, size=(120, 50)) as screen:
        screen.wait_for("Symbol")
        screen.press("5")
        for mark in range(1, MARKS + 1):
            time.sleep(SECONDS_BETWEEN_MARKS)
            sent = time.perf_counter()
            target.send_signal(signal.SIGUSR1)
            screen.wait_for_match(rf"mark{mark}\b")
            lags.append(time.perf_counter() - sent)
    show("Lag at 10,000 Hz with ever-new stacks", f"{statistics.median(lags):.2f} s", f"{max(lags):.2f} s at worst",
         "under 1 s", max(lags) < 1)
