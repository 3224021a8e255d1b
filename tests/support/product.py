"""Finds and runs the tui-top under test, and reads what it writes."""

import os
import subprocess
import time
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PLAIN_BUILD = Path(os.environ.get("TUI_TOP_PLAIN_BUILD", SOURCE / "build")).resolve()
BUILD = Path(os.environ.get("TUI_TOP_BUILD", PLAIN_BUILD)).resolve()
TUI_TOP = BUILD / "tui-top"
# Without sanitizers: for the guest and the benchmarks.
PLAIN_TUI_TOP = PLAIN_BUILD / "tui-top"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tui-top"

SANITIZER_STATUS = 99
# A default ring lasts an eighth of a second, and a busy test machine can stall a thread for longer.
# A lost exec or mmap record would then cost a test all of its samples.
ROOMY_RINGS = ("-m", 8192)


def environment(**extra):
    """No network, English messages, and a sanitizer's report told apart from a failure."""
    # Python's readline exports a size, which curses would take over the terminal's.
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("DEBUGINFOD", "LC_", "LANG", "LINES", "COLUMNS"))}
    return kept | {
        "LANG": "C.UTF-8",
        "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:log_path={os.environ.get('RACE_REPORTS', 'stderr')}",
        "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
    } | {name: str(value) for name, value in extra.items()}


def run(*args, status=0, env=None, prefix=(), **options):
    """Runs tui-top to its end and requires the exit status; None takes success and failure."""
    options = {"text": True, "timeout": 200, "capture_output": True} | options
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    command = [str(word) for word in (*prefix, TUI_TOP, *args)]
    result = subprocess.run(command, env=environment(**(env or {})), check=False, **options)
    assert result.returncode in ((0, 1) if status is None else (status,)), \
        f"exit status {result.returncode}:\n{result.stderr}"
    return result


def wait_until(condition, what, timeout=60):
    """Polls until condition() gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


class Stacks(Counter):
    """Folded stacks: sample counts by (COMM, ROOT, ..., LEAF)."""

    notes = ""  # what the run said on stderr

    @classmethod
    def of_run(cls, result):
        stacks = cls.parse(result.stdout)
        stacks.notes = result.stderr
        return stacks

    @classmethod
    def parse(cls, text):
        stacks = cls()
        for line in text.splitlines():
            frames, count = line.rsplit(" ", 1)
            stacks[tuple(frames.split(";"))] += int(count)
        return stacks

    def where(self, condition):
        chosen = Stacks({stack: count for stack, count in self.items() if condition(stack)})
        chosen.notes = self.notes
        return chosen

    def through(self, frame):
        return self.where(lambda stack: frame in stack[1:])

    def share(self, condition):
        return self.where(condition).total() / self.total()

    def show(self):
        lines = (f"{count} {';'.join(stack)}" for stack, count in self.most_common(6))
        return "\n".join((*lines, self.notes))

    def require_chain(self, *chain, complete=True, least=30):
        """99% of the samples in the chain's last function have exactly these callers."""
        hot = self.through(chain[-1])
        assert hot.total() >= least, f"{hot.total()} samples in {chain[-1]}:\n{self.show()}"

        def is_right(stack):
            found = any(stack[i:i + len(chain)] == chain for i in range(len(stack)))
            return found and (stack[1] != "[truncated]") == complete

        assert hot.share(is_right) >= 0.99, \
            f"of {hot.total()}, not {chain}:\n{hot.where(lambda s: not is_right(s)).show()}"


def record(*args, **options):
    """`tui-top record ARGS` as folded stacks. The command's own output goes to stderr."""
    return Stacks.of_run(run("record", "--format", "folded", "-o", "-", *ROOMY_RINGS, *args, **options))
