"""The time until plain tui-top and plain perf top first name a hot module's function, in the guest."""

import json
import tempfile

import pyte

from bench.measure import TUI_TOP, Command, alternate, show, show_ratio
from support.guest import Guest
from support.workloads import build

ROUNDS = 7
HOT_FUNCTION = "md4_update"


def first_shown(pieces: list[tuple[float, str]]) -> float:
    screen = pyte.Screen(120, 30)
    stream = pyte.ByteStream(screen)
    for seconds, piece in pieces:
        stream.feed(bytes.fromhex(piece))
        if any(HOT_FUNCTION in line for line in screen.display):
            return seconds
    return pieces[-1][0]


def compare(guest: Guest, measure: str) -> None:
    def seconds(command: Command) -> tuple[float]:
        timed = guest.run("/usr/bin/python3", "-IS", "tests/vm/time_to_text.py", HOT_FUNCTION, *command)
        return (first_shown(json.loads(timed.stdout)),)

    runs = (lambda: seconds([TUI_TOP]), lambda: seconds(["perf", "top"]))
    alternate(1, *runs)  # fills the guest's page cache
    (ours,), (theirs,) = alternate(ROUNDS, *runs)
    show_ratio(measure, ours, theirs, "s", 4)


def main() -> None:
    if reason := Guest.why_not():
        show("First named rows, guest", "-", "-", reason, False)
        return
    with tempfile.TemporaryDirectory() as shared, Guest(shared) as guest, guest.scope():
        guest.start(build("kernel_hash.c"), 1e6).wait_for_output("hashing")
        compare(guest, "First named rows, guest")
        guest.install_debug_package()
        compare(guest, "First named rows, guest with the debug package")
