"""Waits of the whole box and of a cgroup, and wakers from outside the target."""

import re

import pytest

from support.guest import AS_NOBODY
from support.waiting import own_clock, under, waiter_of
from support.workloads import build


def test_the_whole_box_with_kernel_threads_and_modules(guest):
    guest.run("modprobe", "pktgen")
    guest.later(guest.run, "modprobe", "-r", "pktgen")
    guest.start(build("waiting.c"), "asleep", 300).wait_for_output("ready")
    saved = guest.shared / "box-waits.pb.gz"
    guest.tui_top("record", "-a", "-e", "off-cpu", "--no-inline", "--duration", 2, "-o", saved)
    stacks = guest.fold(saved)
    assert not stacks.where(lambda stack: stack[0].startswith(("swapper", "tui-top"))), stacks.show()
    assert under(stacks, "read_request", "[sleeping]").total() == pytest.approx(2e6, rel=0.05)
    assert under(stacks, "spawn", "[uninterruptible]").total() == pytest.approx(2e6, rel=0.05)
    assert under(stacks, "kthreadd_[k]", "[sleeping]").total() == pytest.approx(2e6, rel=0.05)
    assert not under(stacks, "rescuer_thread_[k]", "[uninterruptible]"), "an idle worker is not stuck"
    in_module = guest.fold(saved, "--dsos", "pktgen")
    assert in_module and all("pktgen_thread_worker_[k]" in stack for stack in in_module), in_module.show()


def test_a_cgroup_has_its_own_waits_and_wakers_from_anywhere(guest):
    group = "/sys/fs/cgroup/waiters"
    guest.run("mkdir", "-p", f"{group}/below")
    guest.later(guest.run, "rmdir", f"{group}/below", group, status=None)
    guest.write("/sys/fs/cgroup/cgroup.subtree_control", "+pids")
    guest.start(build("waiting.c"), "asleep", 300).wait_for_output("ready")
    guest.start("sh", "-c", f"echo $$ > {group}/below/cgroup.procs; exec {build('waiting.c')} contended 300"
                ).wait_for_output("ready")
    stacks = guest.record("-G", "waiters", "-e", "off-cpu", "--wakers", "--no-inline", "--duration", 2)
    assert {stack[0] for stack in stacks} == {"waiting", "flusher", "pool"}
    assert under(stacks, "wait_for_work").total() == pytest.approx(8 * 2e6, rel=0.05)
    assert under(stacks, "update", "[sleeping]").share(lambda s: "[woken by flusher]" in s) > 0.7, stacks.show()
    timed = under(stacks, "write_out").where(lambda stack: "[woken by interrupt]" in stack)
    assert timed.total() > 0.7 * under(stacks, "write_out", "[sleeping]").total(), stacks.show()
    for stack in timed:
        waker = stack[len(waiter_of(stack)) + 1:]
        assert waker[0].startswith("asm_") and "hrtimer_wakeup_[k]" in waker, "nothing of what was interrupted"


def test_the_waker_of_a_command_may_be_a_stranger(guest):
    guest.shell("rm -f /tmp/ticks; mkfifo /tmp/ticks")
    guest.start("python3", "-c", "import time\nwith open('/tmp/ticks', 'w') as ticks:\n"
                "  for _ in range(10): time.sleep(0.1); print(file=ticks, flush=True)\n  time.sleep(300)")
    stacks = guest.record("-e", "off-cpu", "--wakers", "--no-inline", "--", "head", "-n", 10, "/tmp/ticks")
    woken = stacks.where(lambda stack: re.search(r"pipe_read.*\[woken by python3\].*pipe_write", ";".join(stack)))
    assert woken.total() > 700000, stacks.show()
    assert {stack[0] for stack in stacks} == {"head"}


def test_without_tracefs_long_waits_are_still_told_apart(guest):
    guest.sysctl(perf_event_paranoid=1)
    stacks = guest.record("-e", "off-cpu", "--no-inline", "--", build("waiting.c"), "mixed", 1, prefix=AS_NOBODY)
    assert "uninterruptible waits are told from sleep only" in stacks.notes
    assert under(stacks, "doze").total() == pytest.approx(own_clock(stacks.notes)["doze"], rel=0.1)
    assert under(stacks, "nap", "[sleeping]") and under(stacks, "spawn", "[uninterruptible]"), stacks.show()
