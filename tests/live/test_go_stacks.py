"""Go programs, from Debian's toolchain and a current one, however they are built."""

import re

import pytest

from support.product import Stacks, record, run
from support.workloads import build_go

STRIPPED = "-ldflags=-s -w"
BUILDS = {
    "default": ((), {}),
    "stripped": ((STRIPPED,), {}),
    "stripped-pie": (("-buildmode=pie", STRIPPED), {}),
    "386": ((), {"GOARCH": "386"}),
    "stripped-386": ((STRIPPED,), {"GOARCH": "386"}),
}
ROOTS = ("runtime.goexit", "runtime.main", "main.main")
pytestmark = pytest.mark.parametrize("toolchain", ["debian", "current"])


def profile(program, *arguments):
    stacks = record("--no-inline", "-F", "2000", "--", program, 0.6, *arguments)
    # The symbol table gives assembly functions a suffix that Go's own table does not.
    return Stacks.parse("".join(
        f"{';'.join(stack).replace('.abi0', '')} {count}\n" for stack, count in stacks.items()))


@pytest.mark.parametrize("flags, env", BUILDS.values(), ids=BUILDS)
def test_hashing_in_assembly_has_its_exact_chain(toolchain, flags, env):
    stacks = profile(build_go("go_chains.go", *flags, toolchain=toolchain, **env), "hash")
    hashing = stacks.where(lambda stack: "sha512.block" in stack[-1])
    assert hashing.total() > 200, stacks.show()

    def is_exact(stack):
        return stack[1:5] == (*ROOTS, "main.hashes") and all(f.startswith("crypto/") for f in stack[5:])

    assert hashing.share(is_exact) >= 0.99, hashing.show()


def test_a_stripped_build_has_lines(toolchain):
    program = build_go("go_chains.go", STRIPPED, toolchain=toolchain)
    table = run("--stdio", "--sort", "symbol,srcline", "--", program, 0.2, "hash").stdout
    assert re.search(r"main\.hashes\s+\S*go_chains\.go:21\b", table), table


def test_the_vdso_is_reached_across_a_stack_switch(toolchain):
    stacks = profile(build_go("go_chains.go", toolchain=toolchain), "clock")
    stacks.require_chain(*ROOTS, "main.readsClock", least=400)


def test_the_runtime_ends_each_stack_at_a_root_or_a_switch(toolchain):
    stacks = profile(build_go("go_chains.go", STRIPPED, toolchain=toolchain), "garbage")
    # A signal handler has a stack of its own, so it too ends at a switch.
    in_go = stacks.where(lambda stack: not stack[-1].endswith("_[k]") and "runtime.sigtramp" not in stack)
    clean = re.compile(r"runtime\.(goexit|mstart|mcall|rt0_go)\b"
                       r"|\[truncated];(runtime\.(systemstack|morestack)|gogo)\b")
    unclean = in_go.where(lambda stack: not clean.match(";".join(stack[1:])))
    assert in_go.total() > 30 and unclean.total() <= 1 + in_go.total() // 100, unclean.show()


@pytest.mark.parametrize("flags", [(), ("-buildmode=pie",), ("-buildmode=pie", STRIPPED)],
                         ids=["cgo", "pie", "stripped-pie"])
def test_cgo(toolchain, flags):
    stacks = profile(build_go("go_calls_c.go", *flags, toolchain=toolchain, CGO_ENABLED="1", CC="gcc"))
    # Preemption's signal handler runs on another stack, so its callers are not there to find.
    stacks = stacks.where(lambda stack: "__restore_rt" not in stack)
    stacks.require_chain(*ROOTS, "main.staysInGo", least=30)
    in_c = stacks.through("runtime.asmcgocall")
    if STRIPPED not in flags:
        in_c.require_chain("c_outer", "c_hot", complete=False)
    # cgo's own C wrapper overwrites the frame pointer, so nothing leads back to the goroutine.
    wanted = ("[truncated]", "runtime.asmcgocall")
    assert in_c.total() > 30 and in_c.share(lambda stack: stack[1:3] == wanted) >= 0.99, in_c.show()


def test_cgo_with_frame_pointers_crosses_the_switch_where_go_keeps_a_frame_there(toolchain):
    program = build_go("go_calls_c.go", toolchain=toolchain, CGO_ENABLED="1", CC="gcc",
                       CGO_CFLAGS="-g -O2 -fno-omit-frame-pointer")
    in_c = profile(program).through("c_hot")
    crossed = (*ROOTS, "main.callsC", "main._Cfunc_c_outer", "runtime.cgocall", "runtime.asmcgocall")
    allowed = [crossed] if toolchain == "current" else [crossed, ("[truncated]", "runtime.asmcgocall")]
    assert in_c.total() > 30
    assert in_c.share(lambda s: any(s[1:1 + len(start)] == start for start in allowed)) >= 0.99, in_c.show()
