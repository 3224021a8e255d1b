"""Native programs with known call chains, of 64 and 32 bits, under each unwinder."""

import re
import subprocess

import pytest

from support.product import Stacks, record, run
from support.workloads import WORKLOADS, build, need

RATE = ("-F", "2000")
WITH_FP = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
BUILDS = {"64": (), "64-fp": WITH_FP, "32": ("-m32",), "32-fp": ("-m32", *WITH_FP)}
TRUNK = ("main", "outer", "middle")
every_build = pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
both_widths = pytest.mark.parametrize("width", [(), ("-m32",)], ids=["64", "32"])


def chains(shape, *flags, options=RATE, seconds=0.2, **how):
    return record("--no-inline", *options, "--", build("chains.c", *flags, **how), seconds, shape)


@every_build
@pytest.mark.parametrize("shape, chain", [
    ("plain", (*TRUNK, "hot")),
    ("thread", ("thread_main", "outer", "middle", "hot")),
    ("aligned", (*TRUNK, "aligned", "hot")),
    ("syscall", (*TRUNK, "calls_kernel")),
    ("vdso", (*TRUNK, "reads_clock")),
])
def test_chain_is_exact(flags, shape, chain):
    stacks = chains(shape, *flags)
    stacks.require_chain(*chain)
    assert stacks.share(lambda stack: chain[-1] in stack) > 0.8, stacks.show()


@both_widths
def test_kernel_frames_stand_on_the_user_chain(width):
    in_kernel = chains("syscall", *width).where(lambda stack: stack[-1].endswith("_[k]"))
    in_kernel.require_chain(*TRUNK, "calls_kernel", least=20)
    assert in_kernel.share(lambda stack: any("syscall" in f.lower() for f in stack)) > 0.8


@every_build
@pytest.mark.parametrize("shape", ["signal", "siginfo", "bare_signal"])
def test_chain_goes_through_a_signal_frame(flags, shape):
    hot = chains(shape, *flags).through("hot")
    assert hot.total() > 30
    # The 32-bit vDSO has no names if its process is gone before it is read.
    trampoline = "bare_trampoline" if shape == "bare_signal" else r"(__restore|__kernel_|\[vdso)[^;]*"
    wanted = re.compile(f"chains;_start;.*;main;outer;middle;interrupted;{trampoline};handler;hot")
    assert hot.share(lambda stack: wanted.match(";".join(stack))) >= 0.99, hot.show()


def test_callers_on_another_stack_are_not_invented():
    hot = chains("altstack").through("hot")
    assert {stack[1:stack.index("handler") - 1] for stack in hot} == {("[truncated]", "interrupted")}


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
@pytest.mark.parametrize("pie", ["-pie", "-no-pie"])
def test_plt_stubs_unwind(linker, pie):
    program = build("plt.c", f"-fuse-ld={linker}", pie, "-fno-builtin", "-Wl,-z,norelro")
    record(*RATE, "--", program, 0.2).require_chain("main", "calls_library", "toascii@plt")


@pytest.mark.parametrize("compiler, flags", [
    ("clang", ()), ("gcc", ("-O0",)), ("gcc", ("-static",)),
    ("gcc", ("-fno-asynchronous-unwind-tables",)),
    ("gcc", ("-fno-asynchronous-unwind-tables", "-gz")),
    ("gcc", ("-O0", "-g0", "-fno-asynchronous-unwind-tables")),
], ids=["clang", "O0", "static", "debug_frame", "compressed-debug_frame", "frame-pointers-alone"])
def test_any_source_of_unwind_data_will_do(compiler, flags):
    chains("plain", *flags, compiler=compiler).require_chain(*TRUNK, "hot")


def test_no_unwind_data_and_no_frame_pointers_invents_nothing():
    hot = chains("plain", "-g0", "-fno-asynchronous-unwind-tables").through("hot")
    assert hot.share(lambda stack: stack[1:3] == ("[truncated]", "hot")) >= 0.99, hot.show()


@pytest.mark.parametrize("shape, leaf", [
    ("plain", "hot"), ("thread", "hot"), ("aligned", "hot"), ("callback", "hot"), ("signal", "hot"),
    ("syscall", "calls_kernel"), ("vdso", "reads_clock")])
def test_the_two_unwinders_agree_on_the_same_samples(shape, leaf, tmp_path):
    recording = tmp_path / "perf.data"
    subprocess.run([need("perf"), "record", "-q", "-N", "-e", "cpu-clock", *RATE, "--call-graph", "dwarf",
                    "-o", recording, build("chains.c"), "0.2", shape], check=True)
    cached, second = (
        Stacks.parse(run("report", recording, "--no-inline", "--unwinder", name, "--format", "folded",
                         "-o", "-").stdout).through(leaf) for name in ("cached", "libunwind"))
    assert cached.total() > 30 and cached.share(lambda stack: stack[1] != "[truncated]") >= 0.99
    assert (cached - second).total() <= cached.total() // 100, f"{cached.show()}\n\n{second.show()}"


def test_libunwind_unwinds_live():
    chains("plain", options=(*RATE, "--unwinder", "libunwind")).require_chain(*TRUNK, "hot")


def test_libunwind_hands_32_bit_programs_on_and_says_so():
    result = run("record", "-o", "-", "--format", "folded", *RATE, "--unwinder", "libunwind", "--",
                 build("chains.c", "-m32"), 0.2)
    Stacks.parse(result.stdout).require_chain(*TRUNK, "hot")
    assert "libunwind cannot unwind i386" in result.stderr


@both_widths
def test_frame_pointer_mode(width):
    stacks = chains("aligned", *width, *WITH_FP, options=(*RATE, "--call-graph", "fp"))
    stacks.require_chain(*TRUNK, "aligned", "hot")


def test_no_call_graph_keeps_the_leaf_and_says_that_it_is_no_root():
    stacks = chains("plain", options=(*RATE, "--call-graph", "none"))
    assert set(stacks.through("hot")) == {("chains", "[truncated]", "hot")}, stacks.show()


def test_max_stack_marks_what_it_cuts():
    stacks = chains("plain", options=(*RATE, "--max-stack", "2"))
    in_hot = stacks.where(lambda stack: stack[-1] == "hot")
    assert set(in_hot) == {("chains", "[truncated]", "middle", "hot")}, stacks.show()


def test_both_widths_in_one_profile():
    wide, narrow = build("chains.c", name="wide"), build("chains.c", "-m32", name="narrow")
    command = ("--", "sh", "-c", f"{wide} 0.2 & {narrow} 0.2; wait")
    stacks = record(*RATE, *command)
    for name in ("wide", "narrow"):
        stacks.where(lambda stack, name=name: stack[0] == name).require_chain(*TRUNK, "hot")
    table = run("--stdio", "--sort", "comm,dso", *command).stdout
    assert re.search(r"%\s+narrow\s+narrow\s*$", table, re.MULTILINE), table


@both_widths
def test_page_faults_have_stacks(width):
    stacks = chains("faults", *width, options=("-e", "page-faults", "-c", "20", "-g"), seconds=0.1)
    stacks.require_chain(*TRUNK, "touches_pages")


def deep(levels, frame_bytes, *flags, more=()):
    program = build("deep.c", f"-DFRAME_BYTES={frame_bytes}", *flags)
    return record("--no-inline", *RATE, "--", program, 0.2, levels, *more)


@both_widths
@pytest.mark.parametrize("levels, frame_bytes", [(100, 1024), (1, 65536)])
def test_frame_pointers_carry_a_stack_past_the_copy(width, levels, frame_bytes):
    deep(levels, frame_bytes, *width, *WITH_FP).require_chain("main", "start", *["descend"] * levels, "hot")


def test_frame_pointers_carry_a_thread_past_the_copy():
    deep(100, 1024, *WITH_FP, more=["thread"]).require_chain("start", *["descend"] * 100, "hot")


@pytest.mark.parametrize("levels, frame_bytes, flags", [
    (100, 1024, ()), (1, 65536, ()), (300, 1024, ()), (300, 1024, WITH_FP), (100, 1024, ("-m32",))])
def test_a_stack_out_of_reach_is_marked_and_has_no_false_root(levels, frame_bytes, flags):
    hot = deep(levels, frame_bytes, *flags).through("hot")
    assert hot.total() > 30
    assert {stack[1] for stack in hot} == {"[truncated]"}
    assert {frame for stack in hot for frame in stack[2:stack.index("hot")]} <= {"descend"}, hot.show()


def test_a_three_to_one_split_reads_as_one():
    stacks = record("-F", "4000", "--", build("split.c"), 1.5).through("common")
    assert stacks.share(lambda stack: "three_quarters" in stack) == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("command, copy", [
    (("/usr/bin/python3", WORKLOADS / "varied.py", "1.5"), ()),
    (("sh", "-c", "head -c 3M /usr/bin/python3 | xz >/dev/null"), ()),
    (("g++", "-O2", "-DCOPIES=2", "-S", "-o", "/dev/null", WORKLOADS / "templates.cc"),
     ("--call-graph", "dwarf,65528")),
], ids=["python", "xz", "g++"])
def test_real_programs_without_frame_pointers_come_out_complete(command, copy):
    """About 0.9% of cc1plus's stacks outgrow the default copy, which leaves no room for noise. The
    benchmarks measure that; the largest copy leaves the unwinder to be judged."""
    stacks = record("--no-inline", *RATE, *copy, "--", *command)
    in_user_code = stacks.where(lambda stack: not stack[-1].endswith("_[k]"))
    assert in_user_code.total() > 500
    cut = in_user_code.where(lambda stack: stack[1] == "[truncated]")
    assert cut.total() <= in_user_code.total() // 100, cut.show()
