"""What the live screen costs, beside perf top. These rows wait by the clock, as they measure it."""

import re
import subprocess
import time
from collections.abc import Callable

from bench.measure import TUI_TOP, Command, alternate, cpu_so_far, family, show, show_ratio, workload
from support.terminal import Terminal
from support.workloads import build, running

SIZE = (160, 50)
LIVE_SECONDS = 20
OPENING_SECONDS = 2  # in which symbols and DWARF are read, once
PYTHON_ROW = "_PyEval_EvalFrameDefault"
Profiler = Callable[[int], Command]


def tui_top(pid: int) -> Command:
    return [TUI_TOP, "-F", "999", "--frames", "native", "-p", str(pid)]


def perf_top(pid: int) -> Command:
    """Only in this form, and attached before the target execs, does perf top 6.1 unwind."""
    return ["perf", "top", "-F", "999", "-p", str(pid), "-e", "cpu-clock/call-graph=dwarf/",
            "--call-graph", "dwarf"]


def profiler_pid(terminal: Terminal) -> int:
    return list(family(int(terminal.variable("pane_pid"))))[1]


def live_cpu(profiler: Profiler, command: Command, unwound: str) -> tuple[float, float]:
    """CPU seconds in all, and after the opening. `unwound` matches what the screen shows only
    if stacks were unwound."""
    gate = ["busybox", "sh", "-c", 'read -r _; exec "$@"', "gate", *command]
    with running(*gate, stdin=subprocess.PIPE) as target, \
         Terminal(*profiler(target.pid), size=SIZE) as terminal:
        terminal.wait(str.strip, "the profiler to start")
        time.sleep(3 if profiler is perf_top else 0.5)
        target.stdin.close()
        time.sleep(OPENING_SECONDS)
        opening = cpu_so_far(profiler_pid(terminal))
        time.sleep(LIVE_SECONDS - OPENING_SECONDS)
        seconds = cpu_so_far(profiler_pid(terminal))
        if profiler is tui_top:
            terminal.press("2")
        terminal.wait_for_match(unwound, timeout=20)
        return seconds, seconds - opening


def time_to_rows(profiler: Profiler, pid: int) -> tuple[float]:
    with Terminal("sh", "-c", 'echo ready; read -r _; exec "$@"', "gate", *profiler(pid), size=SIZE) as terminal:
        terminal.wait_for("ready")
        start = time.monotonic()
        terminal.press("Enter")
        terminal.wait_for(PYTHON_ROW)
        return (time.monotonic() - start,)


def cpu() -> None:
    python = workload("python", 100)
    ours, theirs = alternate(3, lambda: live_cpu(tui_top, python, "_start"),
                             lambda: live_cpu(perf_top, python, r"\d\d\.\d\d% +0\.\d\d% .* PyObject_Vectorcall"))
    show_ratio(f"live CPU in the first {LIVE_SECONDS} s, python", ours[0], theirs[0], "s", 40)
    spans = (("all of it", LIVE_SECONDS, 3), (f"after {OPENING_SECONDS} s", LIVE_SECONDS - OPENING_SECONDS, 1))
    for (span, seconds, percent), our_cpu, their_cpu in zip(spans, ours, theirs):
        show(f"  share of a core, {span}", f"{our_cpu / seconds:.2%}", f"{their_cpu / seconds:.1%}",
             f"under {percent}%", our_cpu / seconds < percent / 100)


def start() -> None:
    with running(*workload("python", 200)) as target:
        ours, theirs = alternate(5, lambda: time_to_rows(tui_top, target.pid),
                                 lambda: time_to_rows(perf_top, target.pid))
    show_ratio("start to first named rows, python", ours[0], theirs[0], "s", 8)


def idle() -> None:
    with running("sleep", 100) as target, Terminal(*tui_top(target.pid), size=SIZE) as terminal:
        terminal.wait_for("tui-top")
        before = cpu_so_far(profiler_pid(terminal))
        time.sleep(LIVE_SECONDS)
        share = (cpu_so_far(profiler_pid(terminal)) - before) / LIVE_SECONDS
    show("CPU with an idle target", f"{share:.3%}", "", "under 0.2%", share < 0.002)


def loss() -> None:
    for name, hertz in (("python", 4000), ("cc1plus", 4000), ("cc1plus", 10000), ("storm", 4000)):
        with Terminal(TUI_TOP, "-F", hertz, "--", *workload(name, 10), size=SIZE) as terminal:
            screen = terminal.wait_for("exited", timeout=200)
        lost = int(re.search(r"([\d,]+) lost", screen)[1].replace(",", ""))
        cut = 0 if "whole stacks" in screen else float(re.search(r"([\d.]+)% (of )?stacks cut", screen)[1])
        complete = 100 - cut
        goal = "" if name == "storm" else "none lost or dropped"
        show(f"live at {hertz} Hz, {name}: {complete}% complete", f"{lost} lost", "", goal,
             lost == 0 and "dropped" not in screen and complete >= 99 if goal else None)


def drift() -> None:
    with running(build("split.c"), 100) as target, Terminal(*tui_top(target.pid), size=SIZE) as terminal:
        time.sleep(40)
        screen = terminal.text()
    for function, wanted, room in (("three_quarters", 75, 3), ("common", 100, 0.5)):
        total = float(re.search(rf"([\d.]+)%[^%\n]* {function}\b", screen)[1])
        show(f"Total of {function} after 40 s", f"{total}%", "", f"{wanted}% ± {room}", abs(total - wanted) <= room)
