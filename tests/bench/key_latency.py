"""Times from a key to the end of the redraw, in every view, with a million distinct stacks."""

import fcntl
import itertools
import os
import pty
import random
import select
import struct
import subprocess
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.measure import TUI_TOP, show
from support.product import environment

STACKS = 1_000_000
FUNCTIONS = 50_000
ROUNDS = 5
GOAL_MS = 30
QUIET_SECONDS = 0.05

NAMED_KEYS = {"Up": "\x1bOA", "Down": "\x1bOB", "Right": "\x1bOC", "Left": "\x1bOD",
              "PgUp": "\x1b[5~", "PgDn": "\x1b[6~", "Home": "\x1bOH", "End": "\x1bOF",
              "Enter": "\r", "Esc": "\x1b"}
TABLE_KEYS = ("Down Down Enter Right Right PgDn PgUp Home H Home e PgDn c Enter c End Up Home "
              "E PgDn PgDn End C Home s s s / f 1 2 Enter Down Enter Esc i Esc ? Esc")
# Each list leaves its view as it found it. "Wait" lets work in the background end.
VIEWS = {
    "Top": f"1 {TABLE_KEYS}",
    "Tree": f"2 {TABLE_KEYS}",
    "Flame": "3 Down Down Right Enter Down Enter H Esc Esc Home / f 1 2 Enter n Esc "
             "v Down c Esc H v",
    "Objects": "4 Down Enter Down Enter H / f 1 Enter Esc Esc Up Enter End Enter Esc s s s",
    "Threads": "5 Down Enter Wait Right Right H Home Down Down Down e PgDn c c C Home / 1 Enter Esc",
    "with a baseline": "1 b s s PgDn Home s s 2 H Home C 3 H Home 1 b",
}


def write_profile(path: Path) -> None:
    """Random walks over a call graph in which a few callees of each function are the common ones."""
    rng = random.Random(1)
    names = [f"module{i % 97}::f{i}{'_[k]' if i % 10 == 0 else ''}" for i in range(FUNCTIONS)]
    callees = [rng.choices(range(FUNCTIONS), k=8) for _ in names]
    weights = list(itertools.accumulate(1 / rank ** 2 for rank in range(1, 9)))
    seen: set[int] = set()
    with open(path, "w", encoding="ascii") as out:
        while len(seen) < STACKS:
            function, frames = 1, ["main"]
            for choice in rng.choices(range(8), cum_weights=weights, k=rng.randint(8, 24)):
                function = callees[function][choice]
                frames.append(names[function])
            if hash(stack := ";".join(frames)) not in seen:
                seen.add(hash(stack))
                out.write(f"thread{rng.randrange(16)};{stack} {rng.randint(1, 9)}\n")


@dataclass
class Screen:
    master: int
    pid: int

    def is_running(self, threads: str) -> bool:
        return any(stat.read_text().rpartition(") ")[2][0] in "RD"
                   for stat in Path(f"/proc/{self.pid}/task").glob(f"{threads}/stat"))

    def read_until_idle(self, threads: str) -> float | None:
        """When the last byte came, if any did."""
        last = None
        while True:
            was_running = self.is_running(threads)
            if select.select([self.master], [], [], QUIET_SECONDS)[0]:
                os.read(self.master, 1 << 20)
                last = time.perf_counter()
            elif not was_running and not self.is_running(threads):
                return last

    def time_key(self, key: str) -> float | None:
        """Milliseconds to the last byte drawn; None if the key changed nothing."""
        if key == "Wait":
            self.read_until_idle("*")
            return None
        pressed = time.perf_counter()
        os.write(self.master, NAMED_KEYS.get(key, key).encode())
        last = self.read_until_idle(str(self.pid))
        return (last - pressed) * 1000 if last else None


@contextmanager
def screen_on(path: Path) -> Iterator[Screen]:
    master, slave = pty.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    with subprocess.Popen([TUI_TOP, "report", path], stdin=slave, stdout=slave,
                          env=environment(TERM="xterm-256color")) as process:
        try:
            os.close(slave)
            drawn = b""
            while b"Symbol" not in drawn:
                drawn += os.read(master, 1 << 20)
            screen = Screen(master, process.pid)
            screen.time_key("Wait")
            yield screen
        finally:
            process.kill()
            os.close(master)


def measure(path: Path) -> None:
    for view, keys in VIEWS.items():
        # A new process for each view, so that its first keys find nothing worked out yet.
        with screen_on(path) as screen:
            timed = [(screen.time_key(key), key) for key in keys.split() * ROUNDS]
        times = sorted((ms, key) for ms, key in timed if ms is not None)
        median, p99 = times[len(times) // 2][0], times[len(times) * 99 // 100][0]
        show(f"Key to redraw at p99: {view}", f"{p99:.1f} ms", "", f"under {GOAL_MS} ms",
             p99 < GOAL_MS)
        show(f"  median and worst of {len(times)} keys", f"{median:.1f} ms",
             "", f"{times[-1][0]:.1f} ms ({times[-1][1]})", None)


def measure_quit(path: Path) -> None:
    """The worst moment: a new snapshot has just been asked for."""
    with screen_on(path) as screen:
        screen.time_key("I")
        pressed = time.perf_counter()
        os.write(screen.master, b"q")
        with suppress(OSError):
            while os.read(screen.master, 1 << 20):
                pass
        show("From q to the exit, in the midst of a snapshot",
             f"{(time.perf_counter() - pressed) * 1000:.0f} ms", "", "", None)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_profile(path := Path(folder) / "million.folded")
        measure(path)
        measure_quit(path)
