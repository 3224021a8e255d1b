"""Runs the scenes of workloads/waiting.c, and reads what they measure of themselves."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.product import wait_until
from support.workloads import build, running

MARKS = ("[sleeping]", "[uninterruptible]", "[runnable]")


def per_task():
    """A prefix under which tui-top opens no event on whole CPUs: those are for the guest."""
    return (build("per_task_only.c"),)


def own_clock(text):
    """Microseconds by function."""
    return {name: int(spent) for name, spent in re.findall(r"^(\w+) (\d+)$", text, re.MULTILINE)}


def waiter_of(stack):
    """The stack up to its mark, without the waker's."""
    return next((stack[:i + 1] for i, frame in enumerate(stack) if frame in MARKS), stack)


def under(stacks, function, mark=None):
    """The waits of that function itself, and not those that it ended."""
    return stacks.where(lambda stack: function in waiter_of(stack)[1:]
                        and mark in (None, waiter_of(stack)[-1]))


def user_part(stack):
    return tuple(frame for frame in stack if not frame.endswith(("_[k]", "_[i]")))


def states_of(pid):
    return [path.read_text().rpartition(")")[2].split()[0] for path in Path(f"/proc/{pid}/task").glob("*/stat")]


@contextmanager
def scene(name, *flags, prefix=()):
    """A scene that goes on for the length of a with block, once it is set up."""
    with running(*prefix, build("waiting.c", *flags), name, 100, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        if name == "asleep":
            wait_until(lambda: sorted(states_of(process.pid)) == list("DSSSSS"), "all to sleep")
        yield process
