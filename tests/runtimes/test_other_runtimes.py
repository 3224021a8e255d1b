"""Generated code that tui-top cannot read from memory: jitdump files, and the note without one."""

import pytest

from support.objects import FAST, place
from support.product import record
from support.runtimes import FOREVER, PROGRAMS, Recording, forbidding, of_program, program_frames, started
from support.workloads import build


def dumping_jit():
    return build("runtimes/dumping_jit.c", "-fno-omit-frame-pointer")


def test_jitdump_names_code_that_moves_and_is_replaced(tmp_path):
    stacks = record(*FAST, "--", dumping_jit(), 0.15, cwd=tmp_path)
    stacks.require_chain("main", "run_code", "second_[j]")
    named = of_program(stacks)
    assert {stack[-1] for stack in named} == {"first", "second"}
    assert named.share(lambda stack: stack[-1] == "first") == pytest.approx(2 / 3, abs=0.1), named.show()


def test_the_jitdump_of_a_process_that_was_running(tmp_path):
    with started(dumping_jit(), FOREVER, cwd=tmp_path) as process:
        Recording(process.pid, 0.1).stacks.require_chain("main", "run_code", "first_[j]")


def test_the_jitdump_that_v8_writes(node, tmp_path):
    stacks = record("--", node, "--perf-prof", PROGRAMS / "shares.js", "busy", 0.6, cwd=tmp_path,
                    prefix=forbidding("process_vm_readv"))
    named = of_program(stacks).where(lambda stack: "shares.js" in stack[-1])
    assert named.total() > 100, stacks.show()


def test_unnamed_code_is_one_row_and_the_note_has_its_runtime_s_remedy(tmp_path):
    erlang = place(build("small_jit.c", "-fno-omit-frame-pointer"), tmp_path / "beam.smp")
    stacks = record(*FAST, "--", erlang, 0.2, "early")
    assert len({frame for stack in stacks for frame in program_frames(stack)}) == 1, stacks.show()
    assert "erl +JPperf true" in stacks.notes
