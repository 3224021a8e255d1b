"""Waits on aarch64, where a sleeper's link register is as unknown as its frame pointer."""

import pytest

from support.waiting import under, user_part


def test_sleepers_and_wakers_have_whole_stacks(guest):
    program = guest.build("waiting.c")
    guest.start(program, "asleep", 300).wait_for_output("ready")
    guest.start(program, "contended", 300).wait_for_output("ready")
    stacks = guest.record("-a", "-e", "off-cpu", "--wakers", "--no-inline", "--comms", "server,flusher,waiting",
                          "--duration", 2)
    (stack, spent), = stacks.where(lambda stack: stack[0] == "server").items()
    assert "[truncated]" not in stack and "read_request" in user_part(stack), stack
    assert "vfs_read_[k]" in stack and stack[-1] == "[sleeping]"
    assert spent == pytest.approx(2e6, rel=0.05)
    locked_out = under(stacks, "flush_all").where(lambda stack: "write_out" not in stack)
    assert locked_out.total() >= 1.9e6, stacks.show()
    assert under(stacks, "update").through("[woken by flusher]").through("flush_all"), stacks.show()
    assert under(stacks, "write_out").through("[woken by interrupt]").through("hrtimer_wakeup_[k]"), stacks.show()
