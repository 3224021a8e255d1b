"""Stacks on aarch64, where a return address can be in a register, and signed."""

import re

import pytest

from support.bare import require_bare_chains, require_roots
from support.workloads import WORKLOADS

SIGNED = "-mbranch-protection=standard"
TRUNK = ("main", "outer", "middle")
METHODS = {"default": (), "fp": ("--call-graph", "fp"), "libunwind": ("--unwinder", "libunwind")}
# Seconds of the guest's CPU time, which also passes while this machine runs something else.
SECONDS = 0.15


def record_until(guest, leaves, *args):
    """The sum of as many runs as it takes to have samples in each of the functions."""
    stacks = guest.record("--no-inline", "-F", 2000, *args)
    for _ in range(20):
        if all(stacks.through(leaf).total() >= 30 for leaf in leaves):
            break
        stacks.update(guest.record("--no-inline", "-F", 2000, *args))
    return stacks


def record_shapes(guest, *options):
    script = f"for shape in aligned vdso signal; do {guest.build('chains.c', SIGNED)} {SECONDS} $shape; done"
    return record_until(guest, ("aligned", "reads_clock", "handler"), *options, "--", "sh", "-c", script)


def require_shapes(stacks, method):
    stacks.through("aligned").require_chain(*TRUNK, "aligned", "hot", least=20)
    stacks.require_chain(*TRUNK, "reads_clock")
    in_vdso = stacks.where(lambda stack: "__kernel_clock_gettime" in stack and "reads_clock" in stack)
    if method != "libunwind":
        in_vdso.require_chain("reads_clock", "clock_gettime", "__kernel_clock_gettime", least=10)

    # A method that cannot get past the signal's frame must say so, and add nothing.
    whole = r"chains;(_start|__libc|\[libc)[^;]*;.*main;outer;middle;interrupted;.*__kernel_rt_sigreturn;handler"
    cut = r"chains;\[truncated\];__kernel_rt_sigreturn;handler"
    allowed = re.compile(whole if method == "default" else f"{whole}|{cut}")
    astray = stacks.through("handler").where(lambda stack: not allowed.match(";".join(stack)))
    assert not astray, astray.show()


@pytest.mark.parametrize("method", METHODS)
def test_no_caller_is_missing_or_invented_with_signed_addresses(guest, method):
    require_shapes(record_shapes(guest, *METHODS[method]), method)


def test_nor_without_pointer_authentication(guest_without_pauth):
    require_shapes(record_shapes(guest_without_pauth), "default")


def test_assembly_is_named_and_has_its_true_callers(guest):
    program = guest.build("bare.c", WORKLOADS / "bare.S", SIGNED)
    callers = ("via_untyped", "via_unsized", "via_labelled", "via_local", "via_decoy", "via_jump", "via_scratch",
               "via_endless")
    require_bare_chains(record_until(guest, callers, "--", program, 0.05), least=10)


def test_each_kind_of_root_is_complete(guest):
    roots = ("in_main", "in_thread", "in_context")
    require_roots(record_until(guest, roots, "--", guest.build("roots.c", SIGNED), 0.05), *roots, least=10)
