"""Python's frames, in programs that were started with no flag."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.objects import need_root, tool
from support.product import record, wait_until
from support.runtimes import (FOREVER, IS_MATRIX, PROGRAMS, Recording, fetched, forbidding, in_order, is_complete,
                              marked, of_program, only_child, program_frames, recorded, require_share, started)
from support.waiting import per_task, states_of
from support.workloads import build

pytestmark = pytest.mark.xdist_group("python")


@pytest.fixture(scope="module")
def bursts(python):
    """A recording, and the program's own account of its CPU time."""
    need_root()
    with started(*python, "bursts", FOREVER) as process:
        recording = Recording(process.pid, 1.2)
        process.terminate()
        return recording, json.loads(process.stdout.read())


def test_a_thread_that_computes_and_sleeps_has_its_cpu_where_it_computes(bursts):
    recording, spent = bursts
    timed = of_program(recording.stacks).through("timed")
    for function in ("heavy", "Shape.light", "nap"):
        share = timed.share(lambda stack, function=function: function in stack)
        assert share == pytest.approx(spent[function] / sum(spent.values()), abs=0.05), timed.show()
    timed.require_chain("<module>", "main", "bursts", "timed", "heavy")


def test_a_saved_profile_has_the_lines(bursts):
    assert bursts[0].hottest_line().endswith(marked("shares.py"))


def test_frames_runtime_gives_the_interpreter_s_time_to_the_function(bursts):
    stacks = bursts[0].fold("--frames", "runtime")
    assert stacks.total() == bursts[0].stacks.total()
    stacks.require_chain("<module>_[j]", "main_[j]", "bursts_[j]", "timed_[j]", "heavy_[j]")
    require_share(stacks.through("heavy_[j]"), lambda stack: "_PyEval_EvalFrameDefault" not in stack, 1)
    require_share(stacks.through("heavy_[j]"), lambda stack: "__libc_start_main" in stack, 0.99)


def test_frames_native_leaves_out_python_s_and_nothing_else(bursts):
    native, expected = bursts[0].fold("--frames", "native"), {}
    for stack, count in bursts[0].stacks.items():
        kept = tuple(frame for frame in stack if not frame.endswith("_[j]"))
        expected[kept] = expected.get(kept, 0) + count
    assert native == expected


@pytest.mark.parametrize("choice", ["runtime", "native"])
def test_pprof_holds_the_chosen_frames(bursts, choice):
    bursts[0].require_pprof_like_folded("--frames", choice)


def test_python_and_c_are_in_order(python):
    stacks = recorded(*python, "through_c", FOREVER).stacks
    evaluator = "_PyEval_EvalFrameDefault"
    for callback in ("größe_[j]", "numbers_[j]"):
        order = in_order("__libc_start_main", evaluator, "through_c_[j]", evaluator, callback, "heavy_[j]")
        require_share(stacks.through(callback).through("heavy_[j]"), order, 0.99)


def test_a_function_never_gets_the_name_of_one_that_had_its_address(python):
    stacks = of_program(recorded(*python, "churn", FOREVER).stacks)
    for marker, parity in (("even", 0), ("odd", 1)):
        def is_right(stack, marker=marker, parity=parity):
            caller = stack[stack.index(marker) - 1]
            return caller == "[unknown Python]" or int(caller.removeprefix("made_")) % 2 == parity

        require_share(stacks.through(marker), is_right, 1)


def test_a_command_with_threads_and_children(python):
    stacks = of_program(record("-F", 1999, "--", *python, "family", 1.5))
    require_share(stacks.through("in_thread"), in_order("Thread._bootstrap", "Thread.run", "in_thread"), 0.99)
    require_share(stacks.through("in_child"), in_order("<module>", "main", "family", "in_child"), 0.99)


def test_in_a_container(python):
    with started("unshare", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc",
                 *python, "busy", FOREVER) as process:
        stacks = Recording(only_child(process.pid), 0.3).stacks
    of_program(stacks).require_chain("main", "busy", "timed", "heavy")
    assert "approximate" not in stacks.notes


def test_waits_that_begin_in_the_run_and_before_it(python):
    with started(*python, "nap_for_long", FOREVER) as sleeper, started(*python, "bursts", FOREVER) as worker:
        wait_until(lambda: states_of(sleeper.pid) == ["S"], "it to sleep")
        stacks = Recording(worker.pid, 0.5, "-p", sleeper.pid, "-e", "off-cpu", prefix=per_task()).stacks
    for function in ("nap_for_long_[j]", "nap_[j]"):
        asleep = stacks.through(function).through("[sleeping]")
        require_share(asleep, in_order("<module>_[j]", "main_[j]", function, "[sleeping]"), 1)


def test_a_python_that_is_in_libpython(python):
    said = tool(python[0], "-c", "import sys, sysconfig as s; print(sys.prefix, s.get_config_var('LIBDIR'),"
                "s.get_config_var('LDVERSION'))")
    home, folder, version = said.split()
    program = build("embedded_python.c", f"{folder}/libpython{version}.so.1.0", f"-Wl,-rpath,{folder}")
    stacks = recorded("env", f"PYTHONHOME={home}", program, python[1], "busy", FOREVER, seconds=0.3).stacks
    of_program(stacks).require_chain("main", "busy", "timed", "heavy")
    assert "approximate" not in stacks.notes


def test_without_bpf_late_frames_are_marked(python):
    stacks = recorded(*python, "busy", FOREVER, seconds=1, prefix=forbidding("bpf")).stacks
    assert "approximate" in stacks.notes
    require_share(of_program(stacks), lambda stack: stack[2] == "[approximate]", 1)


def test_without_bpf_a_thread_that_has_slept_since_is_not_blamed_for_it(python):
    stacks = recorded(*python, "bursts", FOREVER, prefix=forbidding("bpf")).stacks
    assert stacks.total() > 300 and stacks.share(lambda stack: "nap_[j]" in stack) < 0.05, stacks.show()


def test_without_the_right_to_read_there_are_native_stacks_and_a_note(python):
    stacks = recorded(*python, "busy", FOREVER, seconds=0.2, prefix=forbidding("process_vm_readv")).stacks
    assert "Python's functions are not shown" in stacks.notes and "SYS_PTRACE" in stacks.notes
    require_share(stacks, lambda stack: not program_frames(stack), 1)
    require_share(stacks, is_complete, 0.95)


def test_an_unknown_version_has_native_stacks_and_a_note():
    stacks = recorded(build("runtimes/future_python.c", "-rdynamic"), FOREVER, seconds=0.2).stacks
    assert "has version 3.99" in stacks.notes
    stacks.require_chain("main", "_PyEval_EvalFrameDefault")


@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"] if IS_MATRIX else ["3.13"])
@pytest.mark.parametrize("can_read", [True, False])
def test_x_perf_keeps_the_whole_stack_with_no_frame_twice(version, can_read):
    command = (fetched(f"python-{version}", "python3"), "-X", "perf", PROGRAMS / "shares.py", "busy", FOREVER)
    with started(*command, stderr=subprocess.DEVNULL) as process:
        try:
            stacks = Recording(process.pid, 0.3, prefix=() if can_read else forbidding("process_vm_readv")).stacks
        finally:
            Path(f"/tmp/perf-{process.pid}.map").unlink()

    def names(stack):
        return tuple(re.sub(r"^py::(.*?):.*", r"\1", frame) for frame in program_frames(stack))

    hot = stacks.where(lambda stack: "heavy" in names(stack))
    require_share(hot, lambda stack: stack[1] == "_start" and names(stack) == (
        "<module>", "main", "busy", "timed", "heavy"), 0.98)
