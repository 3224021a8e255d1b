"""What watching waits costs the target and tui-top, and both beside offcputime in the guest."""

import signal
import subprocess
import tempfile
import time

from bench.measure import TUI_TOP, Command, alternate, cpu_so_far, show
from support.guest import Guest
from support.product import Stacks
from support.waiting import own_clock, under
from support.workloads import build, running

ROUNDS, GUEST_ROUNDS, SETTLING_SECONDS = 5, 3, 5
RECORD: Command = [TUI_TOP, "record", "-o", "/dev/null"]


def switch_ns(*profiler: str) -> tuple[float]:
    result = subprocess.run([*profiler, build("waiting.c"), "ping-pong", "1"], capture_output=True, text=True,
                            check=True)
    return (own_clock(result.stdout)["switch"],)


def share_of_core() -> tuple[float]:
    with running(build("waiting.c"), "steady", 100, stdout=subprocess.DEVNULL) as target, \
            running(*RECORD, "-e", "off-cpu", "-p", target.pid, stderr=subprocess.DEVNULL) as recorder:
        time.sleep(2)
        before = cpu_so_far(recorder.pid)
        time.sleep(4)
        return ((cpu_so_far(recorder.pid) - before) / 4,)


def main() -> None:
    (alone,), (off,), (on,) = alternate(ROUNDS, switch_ns, lambda: switch_ns(*RECORD, "-e", "page-faults", "--"),
                                        lambda: switch_ns(*RECORD, "-e", "off-cpu", "--"))
    show(f"added to a switch, at {1e9 / on:,.0f} a second", f"{(on - alone) / 1000:.2f} µs", "-", "at most 4 µs",
         on - alone <= 4000)
    show("the same with another event, and waits off", f"{(off - alone) / 1000:.2f} µs", "-", "", None)
    ((share,),) = alternate(3, share_of_core)
    show("share of a core at 1,000 switches a second", f"{share:.2%}", "-", "under 2%", share < 0.02)


def beside_offcputime() -> None:
    if reason := Guest.why_not():
        show("Waits beside offcputime, guest", "-", "-", reason, False)
        return
    workload = build("waiting.c")

    def under_watch(watcher: Command, *scene: str) -> tuple[dict[str, int], str]:
        """Both watch the whole box: offcputime cannot launch a command."""
        with guest.scope():
            watching = guest.start(*watcher)
            guest.shell(f"until ls -l /proc/{watching.pid}/fd | grep -Eq 'bpf.link|perf_event'; do sleep 1; done")
            time.sleep(SETTLING_SECONDS)
            clock = own_clock(guest.run(workload, *scene).stdout)
            watching.send(signal.SIGINT)
            return clock, watching.wait(None).stdout

    with tempfile.TemporaryDirectory() as shared, Guest(shared) as guest, guest.scope():
        ours: Command = [TUI_TOP, "record", "-a", "-e", "off-cpu", "--format", "folded", "-o", "-"]
        theirs: Command = ["/usr/sbin/offcputime"]
        (alone,), (with_ours,), (with_theirs,) = alternate(
            GUEST_ROUNDS, lambda: (own_clock(guest.run(workload, "ping-pong", 2).stdout)["switch"],),
            lambda: (under_watch(ours, "ping-pong", "2")[0]["switch"],),
            lambda: (under_watch(theirs, "ping-pong", "2")[0]["switch"],))
        show("a switch beside offcputime, guest", f"{with_ours / alone:.2f}x", f"{with_theirs / alone:.2f}x",
             "peer: offcputime", None)

        clock, folded = under_watch(ours, "storm", "2")
        found = under(Stacks.parse(folded), "long_pause").total() / clock["long_pause"]
        clock, blocks = under_watch(theirs, "storm", "2")
        # It reads a program's symbols last, when this one has gone, so its kernel frames must do.
        named = sum(int(block.split()[-1]) for block in blocks.strip().split("\n\n")
                    if "do_nanosleep" in block and "waiting (" in block)
        show("two long waits in a storm, of their length", f"{found:.1%}",
             f"{named / clock['long_pause']:.1%}", "within 5%", abs(found - 1) <= 0.05)
