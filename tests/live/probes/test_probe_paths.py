"""The path of a call, and the origin of its result."""

import re
import select
import shutil
import signal
import subprocess

import pytest

from support.paths import line_of, paths, require_origins_of_failures
from support.probes import WITH_TRACEFS, needs_uprobes, tracing
from support.product import run, wait_until
from support.waiting import states_of
from support.workloads import GO_TOOLCHAINS, WORKLOADS, build, build_go, running

pytestmark = needs_uprobes

FAILING = "handle if $retval < 0"


def follow(probe, program, *words, options=()):
    return run("probe", *options, "--path", probe, "--", program, *words, prefix=WITH_TRACEFS).stdout


@pytest.mark.parametrize("has_source", [True, False], ids=["source", "no-source"])
@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2")])
def test_each_error_is_traced_to_its_origin(compiler, level, has_source):
    flags = [] if has_source else [f"-fdebug-prefix-map={WORKLOADS}=/nowhere"]
    output = follow(FAILING, build("probe_paths.c", level, *flags, compiler=compiler), "failures")
    assert ("/* check */" in output) == has_source
    require_origins_of_failures(paths(output))


def test_a_constant_with_no_line_is_not_put_down_to_an_earlier_assignment():
    (path,) = paths(follow("choose", build("probe_paths.c", "-O2", compiler="clang"), "switch"))
    assert path.values == "retval=-2"
    assert path.origin in (line_of("choose", "choice"), line_of("choose", "chosen"))


def test_steps_come_in_the_order_in_which_they_ran():
    _, raw, *_ = paths(follow(FAILING, build("probe_paths.c"), "failures", options=["--depth", 1]))
    assert [step for step in raw.steps if step != "  " + line_of("check_mode", "raw") and step != "handle:9"] == [
        "handle:4", "handle:6", "handle:7", "  check_mode:2", "  check_mode:4", "check_mode() = -22",
        "handle:8", "handle:18", "  unlock:2", "unlock()", "handle:19"]


@pytest.mark.parametrize("depth, origin", [(0, "check_mode()"), (1, "ask_device()")])
def test_an_origin_below_the_depth_is_the_callee(depth, origin):
    (path,) = paths(follow("handle if $retval == -EBUSY", build("probe_paths.c"), "failures",
                           options=["--depth", depth]))
    assert path.origin == origin


def test_without_dwarf_there_is_the_chain_of_callees():
    (path,) = paths(follow("handle if $retval == -16", build("probe_paths.c", "-g0"), "failures"))
    assert path.steps[:2] == ["  ask_device() = -16", "check_mode() = -16"]
    assert path.origin == "ask_device()"


def test_without_dwarf_a_callee_that_leaves_the_result_alone_is_not_its_origin():
    (path,) = paths(follow("keeps_result", build("probe_paths.c", "-g0"), "kept"))
    assert path.steps[-1] == "leave_alone()" and path.origin == "ask_device()"


def test_a_signal_handler_stays_out_of_the_path_that_it_interrupts():
    (path,) = paths(follow(FAILING, build("probe_paths.c"), "signal"))
    assert "  raise() = 0" in path.steps and "ask_device" not in str(path)
    assert path.steps.count("  " + line_of("check_mode", "raw test")) == 1


def test_each_level_of_a_recursion_has_its_own_path():
    found = paths(follow("descend depth $retval", build("probe_paths.c"), "recursion", options=["--depth", 0]))
    assert [path.values for path in found] == [f"depth={n} retval={0 if n > 1 else -40}" for n in range(4)]
    assert found[0].origin == line_of("descend", "bottom")
    for path in found[1:]:
        assert path.steps.count(line_of("descend", "deeper")) == 1
        assert line_of("descend", "bottom") not in path.steps


def test_threads_do_not_mix_and_equal_paths_are_counted():
    summary = follow(FAILING, build("probe_paths.c"), "threads", options=["--summary"])
    assert sorted(re.findall(r"^(\d+) calls, the first with retval=(\S+)", summary, re.MULTILINE)) == \
        [("200", "-16"), ("200", "-22")]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_call_that_an_exception_left_stays_out_of_the_next_one_s_path(compiler):
    program = build("failing_calls.cc", compiler=compiler)
    (path,) = paths(follow("shop::Store::put count $retval if $retval < 0", program))
    assert path.values == "count=100 retval=-28" and "throw" not in str(path)
    assert path.origin.endswith(tuple(line_of("Store::reserve", mark, "failing_calls.cc").removeprefix("Store::")
                                      for mark in ("full", "full test"))), path


@pytest.mark.parametrize("toolchain", GO_TOOLCHAINS)
def test_goroutines_keep_their_paths_across_threads_and_growing_stacks(toolchain):
    program = build_go("failing_calls.go", toolchain=toolchain)
    found = paths(follow("main.put if $retval < 0", program, options=["--depth", 1]))
    assert sorted(path.values for path in found) == ["retval=-28"] * 10 + ["retval=-7"] * 10
    for path in found:
        function, mark = ("check", "large") if path.values == "retval=-7" else ("put", "unlucky")
        assert path.origin in ["main." + line_of(function, text, "failing_calls.go")
                               for text in (mark, f"{mark} test")], path
        assert len(set(path.steps)) == len(path.steps), path


def test_a_path_with_lost_hits_says_so(tmp_path):
    program = shutil.copy(build("probe_paths.c"), tmp_path)
    with running(program, "long", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as workload, \
            tracing("--depth", 0, "--path", "send_as_told", "--trace", "descend", "-p", workload.pid) as tracer:
        tracer.send_signal(signal.SIGSTOP)
        wait_until(lambda: set(states_of(tracer.pid)) == {"T"}, "tui-top to stop")
        workload.stdin.write(b"\n")
        assert workload.stdout.readline() == b"sent\n"
        tracer.send_signal(signal.SIGCONT)
        # Once a later hit has come through, the ring has room for the call's return.
        wait_until(lambda: workload.stdin.write(b"\n") and select.select([tracer.stdout], [], [], 0)[0], "a hit")
        workload.stdin.close()
        output, said = tracer.communicate()
    path = paths(output)[-1]
    assert (path.values, path.is_whole, path.origin) == ("retval=-5", False, None), said
