"""Probes and timing on the live screen, by keys."""

import os
import re
import signal
from contextlib import contextmanager

import pytest

from support.probes import WITH_TRACEFS, Obedient, needs_uprobes, obedient, uprobes
from support.product import TUI_TOP, Stacks, wait_until
from support.terminal import Terminal
from support.workloads import build_go, running

pytestmark = needs_uprobes


@contextmanager
def watching(workload, *options, warm_up=lambda workload: workload.order("spin", 30)):
    with Terminal(*WITH_TRACEFS, TUI_TOP, "-p", workload.pid, "-d", "0.2", "--window", "all",
                  *options, size=(120, 40)) as terminal:
        terminal.wait_for("6 Probes")
        warm_up(workload)
        terminal.wait_for_match(r" [1-9][\d,]* samples")
        yield terminal


@pytest.fixture(name="workload")
def running_workload(tmp_path):
    with obedient(tmp_path) as workload:
        yield workload


def open_source(terminal, function):
    terminal.press("1", "o")
    terminal.type(function)
    terminal.wait(lambda _: re.search(rf"probe_\w+ +{function}\b", terminal.selected()), function)
    terminal.press("Enter")
    terminal.wait_for("○")


def await_probe(terminal, label):
    terminal.press("6")
    terminal.wait_for_match(rf"hits?/s .* {re.escape(label)}")


def start_timing(terminal, function):
    open_source(terminal, function)
    terminal.press("T")
    terminal.wait_for(f"Timing {function}")
    terminal.press("Escape")
    await_probe(terminal, f"{function} (timed)")


def test_a_line_shows_its_hits_values_and_callers(workload, tmp_path):
    with watching(workload) as terminal:
        open_source(terminal, "answer")
        terminal.press("Home")
        terminal.select("sink = kind")
        terminal.press("v")
        terminal.wait_for_selected("kind")
        terminal.press("Space", "p")
        terminal.wait_for("0 hits/s")
        workload.order("call", 400)
        terminal.wait_for("400 hits", "kind=4096 ×300, -512 ×100")
        terminal.press("Escape", "Escape", "6")
        terminal.wait_for("kind: 2 different values, from -512 to 4096",
                          f"probe_calls {workload.pid} kind=4096")

        terminal.wait_for("(1/2)")
        terminal.press("2", "Tab")
        terminal.wait_for("probe:answer:2", "whole stacks")
        terminal.press("E")
        terminal.wait_for_match(r"main\b(?s:.*)obey(?s:.*)first_caller(?s:.*)100.0%.*answer")

        terminal.press("S", "C-u")
        terminal.type(f"{tmp_path}/page.html\r")
        wait_until((tmp_path / "page.html").exists, "the page")
        page = (tmp_path / "page.html").read_text()
        assert "400 hits in probe_calls" in page and "<td>4096</td><td>300<" in page

        terminal.press("6", "x")
        terminal.wait_for("No probe is set")
        wait_until(lambda: not uprobes(workload.program), "the probe to go")
        terminal.quit()


def test_timing_pairs_recursion_throws_and_tail_jumps(workload):
    with watching(workload) as terminal:
        start_timing(terminal, "recurse")
        workload.order("recurse", 100)
        terminal.wait_for("100 calls timed", "retval: 100 different values, from 1 to 100")

        start_timing(terminal, "throw_if_odd")
        workload.order("throw", 10)
        terminal.wait_for("5 calls timed", "5 calls never returned", "7 ×5")

        start_timing(terminal, "leave_by_jump")
        workload.order("jump")
        terminal.wait_for("1 call timed", "1 call left by a tail call")

        start_timing(terminal, "first_caller")
        workload.order("call", 1)
        assert "$retval" not in terminal.wait_for("1 call timed")

        start_timing(terminal, "nap")
        for ms in (20, 20, 20, 150):
            workload.order("nap", ms)
        found = terminal.wait_for_match(r"4 calls timed: p50 ([\d.]+) ms, p99 .*, max ([\d.]+) (m?s)")
        assert 19.5 <= float(found[1]) and (found[3] == "s" or float(found[2]) >= 150)
        terminal.quit()
    assert not uprobes(workload.program)


def test_go_calls_pair_across_threads_and_growing_stacks(tmp_path):
    program = build_go("probe_values.go")
    os.mkfifo(orders := tmp_path / "orders")
    with running(program, "wait", orders) as process:
        workload = Obedient(process, program, orders)
        with watching(workload, "-F", "10000", warm_up=lambda _: workload.send("go")) as terminal:
            start_timing(terminal, "main.descend")
            workload.send("go")
            screen = terminal.wait_for("2,000 calls timed", "from 1 to 100")
            assert "returned" not in screen and "no entry" not in screen
            terminal.quit()
        assert process.poll() is None


def test_a_row_is_probed_and_timed_with_symbols_alone_and_stacks_stay_whole(tmp_path):
    with obedient(tmp_path, "-g0") as workload, \
            watching(workload, "-F", "2000", "-o", tmp_path / "saved.folded") as terminal:
        workload.order("spin", 100)
        terminal.wait_for_selected("spin_inside")
        terminal.press("p")
        await_probe(terminal, "spin_inside")
        terminal.press("1", "T")
        await_probe(terminal, "spin_inside (timed)")
        workload.order("spin", 400)
        terminal.wait_for("calls timed")
        terminal.press("1", "Tab")
        terminal.wait_for("probe:spin_inside", "whole stacks")
        terminal.quit()
    stacks = Stacks.parse((tmp_path / "saved.folded").read_text())
    stacks.require_chain("main", "obey", "spin_timed", "spin_inside")
    assert stacks.share(lambda stack: "main" in stack) >= 0.99, stacks.show()


def test_many_sites_are_asked_about(workload):
    with watching(workload) as terminal:
        open_source(terminal, "everywhere")
        terminal.press("Home")
        terminal.select("sink = number")
        for answer, site_count in (("n", 0), ("y", 25)):
            terminal.press("p")
            terminal.wait_for("Set 25 sites")
            terminal.press(answer)
            terminal.wait_until_gone("Set 25 sites")
            wait_until(lambda n=site_count: len(uprobes(workload.program)) == n, "the sites")
        terminal.wait_for("0 hits/s")
        workload.order("copies")
        terminal.wait_for("25 hits")
        terminal.quit()


@pytest.mark.parametrize("ending", ["C-c", "hang-up", "SIGTERM", "SIGSEGV"])
def test_however_the_screen_ends_nothing_is_left(ending, workload):
    with watching(workload) as terminal:
        start_timing(terminal, "answer")
        assert uprobes(workload.program)
        if ending == "hang-up":
            terminal.close()
            wait_until(lambda: not uprobes(workload.program), "the probes to go")
            return
        if ending == "C-c":
            terminal.press("C-c")
        else:
            shell = terminal.variable("pane_pid")
            with open(f"/proc/{shell}/task/{shell}/children", encoding="ascii") as children:
                os.kill(int(children.read()), signal.Signals[ending])
        terminal.wait_for("[exit status")
        assert terminal.variable("alternate_on") == "0"
        assert not uprobes(workload.program)
