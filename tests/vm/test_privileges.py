"""Each outcome of who runs tui-top, perf_event_paranoid and kptr_restrict."""

import pytest

from support.guest import AS_NOBODY, WITH_PERFMON
from support.kernel_stacks import require_hash_chain, self_shares
from support.product import Stacks
from support.workloads import build

USERS = {"root": (), "perfmon": WITH_PERFMON, "nobody": AS_NOBODY}


def record(guest, user, paranoid, kptr, *args, status=0):
    guest.sysctl(perf_event_paranoid=paranoid, kptr_restrict=kptr)
    result = guest.tui_top("record", "--format", "folded", "-o", "-", *args, prefix=USERS[user],
                           status=status)
    assert int(guest.read("/proc/sys/kernel/perf_event_paranoid")) == paranoid
    assert int(guest.read("/proc/sys/kernel/kptr_restrict")) == kptr
    return Stacks.parse(result.stdout), result.stderr


@pytest.mark.parametrize("user, paranoid, kptr", [("root", 3, 1), ("perfmon", 1, 0),
                                                  ("nobody", 1, 0)])
def test_kernel_names(guest, hasher, user, paranoid, kptr):
    stacks, notes = record(guest, user, paranoid, kptr, "--", hasher, 0.6)
    require_hash_chain(stacks)
    assert "no names" not in notes


@pytest.mark.parametrize("user, paranoid, kptr, setting, remedy", [
    ("root", 2, 2, "kptr_restrict", "sysctl kernel.kptr_restrict=1"),
    ("nobody", 1, 1, "kptr_restrict", "sysctl kernel.kptr_restrict=0"),
    ("perfmon", 2, 0, "perf_event_paranoid", "sysctl kernel.perf_event_paranoid=1"),
])
def test_hidden_addresses_make_one_row(guest, hasher, user, paranoid, kptr, setting, remedy):
    stacks, notes = record(guest, user, paranoid, kptr, "--", hasher, 1.5)
    hidden = f"[hidden by {setting}]_[k]"
    assert {frame for stack in stacks for frame in stack if frame.endswith("_[k]")} == {hidden}
    assert all(stack.count(hidden) <= 1 for stack in stacks)
    assert stacks.through("hash_block").through("main").share(lambda s: s[-1] == hidden) > 0.9
    assert remedy in notes


def test_hidden_addresses_on_the_screen(guest, hasher):
    guest.sysctl(kptr_restrict=2)
    guest.start(hasher, 600).wait_for_output("hashing")
    terminal = guest.terminal("-F", 200, size=(110, 30))
    terminal.wait_for("[hidden by kptr_restrict]")
    terminal.press("Space", "Home")
    terminal.select("[hidden by kptr_restrict]")
    terminal.press("i")
    terminal.wait_for("kptr_restrict is 2", "sysctl kernel.kptr_restrict=1")


def test_a_copy_of_kallsyms_lifts_the_restriction(guest, hasher):
    guest.shell("cat /proc/kallsyms >/tmp/kallsyms")
    guest.sysctl(kptr_restrict=2)
    table = guest.tui_top("--stdio", "--kallsyms", "/tmp/kallsyms", "--", hasher, 0.3).stdout
    assert self_shares(table)["[md4]", "md4_update"] > 10


def test_user_code_only(guest):
    stacks, notes = record(guest, "nobody", 2, 0, "--", build("split.c"), 1.5)
    stacks.require_chain("main", "common", "three_quarters", least=30)
    assert not [frame for stack in stacks for frame in stack if frame.endswith("_[k]")]
    assert "kernel.perf_event_paranoid=1" in notes


def test_nothing_is_allowed(guest):
    _, notes = record(guest, "nobody", 3, 0, "--", "true", status=1)
    assert "sysctl kernel.perf_event_paranoid=" in notes


@pytest.mark.parametrize("user, paranoid, sees_all", [("perfmon", 2, True), ("nobody", 0, True),
                                                      ("nobody", 1, False)])
def test_no_target_is_as_much_as_is_allowed(guest, hasher, user, paranoid, sees_all):
    guest.start(hasher, 600).wait_for_output("hashing")
    own = guest.start(*AS_NOBODY, build("split.c"), 600)
    guest.shell(f"until grep -qx split /proc/{own.pid}/comm; do sleep 0.1; done")
    stacks, notes = record(guest, user, paranoid, 0, "-F", 200, "--duration", 1)
    programs = {stack[0] for stack in stacks}
    assert "split" in programs and ("kernel_hash" in programs) == sees_all
    assert ("kernel.perf_event_paranoid=0" in notes) != sees_all


def test_the_whole_box_is_refused_with_the_remedy(guest):
    _, notes = record(guest, "nobody", 1, 0, "-a", "--duration", 1, status=1)
    assert "kernel.perf_event_paranoid=0" in notes
