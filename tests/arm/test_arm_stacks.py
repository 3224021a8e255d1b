"""Stacks on aarch64, where a return address can be in a register, and signed."""

import re

import pytest

from support.bare import require_bare_chains, require_roots
from support.guest import ArmGuest
from support.workloads import source_of

SIGNED = "-mbranch-protection=standard"
TRUNK = ("main", "outer", "middle")
METHODS = {"default": (), "fp": ("--call-graph", "fp"), "libunwind": ("--unwinder", "libunwind")}
RATE = ("--no-inline", "-F", 2000)


@pytest.fixture(scope="module", name="guest")
def guest_with_a_steady_clock(tmp_path_factory):
    """Its time goes by instructions, so that a run has as many samples however busy this machine is."""
    with ArmGuest.boot_or_skip(tmp_path_factory, "--count-instructions") as booted:
        yield booted


def record_shapes(guest, *options):
    script = f"for shape in aligned vdso signal; do {guest.build('chains.c', SIGNED)} 0.05 $shape; done"
    return guest.record(*RATE, *options, "--", "sh", "-c", script)


def require_shapes(stacks, method):
    stacks.through("aligned").require_chain(*TRUNK, "aligned", "hot", least=20)
    stacks.require_chain(*TRUNK, "reads_clock", least=5)
    in_vdso = stacks.where(lambda stack: "__kernel_clock_gettime" in stack and "reads_clock" in stack)
    if method != "libunwind":
        in_vdso.require_chain("reads_clock", "clock_gettime", "__kernel_clock_gettime", least=10)

    # A method that cannot get past the signal's frame must say so, and add nothing.
    whole = r"chains;(_start|__libc|\[libc)[^;]*;.*main;outer;middle;interrupted;.*__kernel_rt_sigreturn;handler"
    cut = r"chains;\[truncated\];__kernel_rt_sigreturn;handler"
    allowed = re.compile(whole if method == "default" else f"{whole}|{cut}")
    assert stacks.through("handler").total() >= 30, stacks.show()
    astray = stacks.through("handler").where(lambda stack: not allowed.match(";".join(stack)))
    assert not astray, astray.show()


@pytest.mark.parametrize("method", METHODS)
def test_no_caller_is_missing_or_invented_with_signed_addresses(guest, method):
    require_shapes(record_shapes(guest, *METHODS[method]), method)


def test_nor_without_pointer_authentication(guest_without_pauth):
    require_shapes(record_shapes(guest_without_pauth), "default")


def test_assembly_is_named_and_has_its_true_callers(guest):
    program = guest.build("bare.c", source_of("bare.S"), SIGNED)
    require_bare_chains(guest.record(*RATE, "--", program, 0.03), least=10)


def test_each_kind_of_root_is_complete(guest):
    stacks = guest.record(*RATE, "--", guest.build("roots.c", SIGNED), 0.02)
    require_roots(stacks, "in_main", "in_thread", "in_context", least=10)


def test_by_keys_from_a_hot_module_up_to_main(guest):
    guest.run("modprobe", "-a", "algif_hash", "md4")
    hasher = guest.build("kernel_hash.c", SIGNED)
    hashing = guest.start("nice", hasher, 600)
    hashing.wait_for_output("hashing")
    terminal = guest.terminal("-p", hashing.pid, "-F", 200, size=(130, 50))
    terminal.wait_for("cycles", "[md4]", timeout=200)
    terminal.press("4")
    terminal.wait_for("functions", "[md4]", "[algif_hash]", "kernel_hash")
    terminal.press("Space", "Home")
    terminal.wait_for("Paused")
    terminal.select("[md4]")
    terminal.press("Enter")
    terminal.wait_for("Objects ", "md4_update")
    terminal.press("Home")
    terminal.select("md4_update")
    terminal.press("H")
    terminal.wait_for_match(r"(?s)md4_update.*\[algif_hash\] [^\n]* hash_sendmsg.*hash_block.*\bmain\b")
    terminal.quit()
