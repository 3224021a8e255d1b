"""Probes by key on what is no line: instructions, markers and tracepoints. Line counts. New folders."""

import re
import shutil
import subprocess
from contextlib import contextmanager

from support.browser import WIDE, go_to, open_function, row_with
from support.probes import WITH_TRACEFS, needs_uprobes, uprobes
from support.product import TUI_TOP, wait_until
from support.terminal import Terminal, tui_top
from support.workloads import build


@contextmanager
def launched(*command):
    with Terminal(*WITH_TRACEFS, TUI_TOP, "-d", 0.2, "--", *command, size=WIDE) as terminal:
        terminal.wait_for("samples")
        yield terminal
        terminal.quit()


def find(terminal, typed, row):
    terminal.press("o")
    terminal.type(typed)
    terminal.wait_for_selected(row)
    terminal.press("Enter")


@needs_uprobes
def test_instructions_take_probes_and_a_folder_then_brings_the_source(tmp_path):
    program = shutil.copy(build("ledger.c"), tmp_path)
    (folder := tmp_path / "elsewhere").mkdir()
    subprocess.run(["objcopy", "--only-keep-debug", program, folder / "ledger.debug"], check=True)
    subprocess.run(["strip", "--strip-debug", program], check=True)
    with launched(program, 100) as terminal:
        open_function(terminal, "fee")
        terminal.press("Home", "Down")
        terminal.wait_for("$arg1", "by the calling convention")
        terminal.press("P")
        terminal.type("$arg1:s64\r")
        terminal.wait_for("arg1=125 ×")
        go_to(terminal, "ret")
        terminal.wait_until_gone("$arg1")
        terminal.press("v")
        terminal.wait_for_selected("%ax")
        terminal.press("Space", "p")
        terminal.wait_for_match(r"● .* ret\w* .* [1-9][\d,]* hits/s")
        terminal.wait_for("ax=0x")
        terminal.press("y")
        terminal.wait_for_match(r"--trace 'fee\+0x[0-9a-f]+/0x[0-9a-f]+ %ax'")
        assert len(uprobes(program)) == 2
        terminal.press("p")
        wait_until(lambda: len(uprobes(program)) == 1, "the probe to go")

        terminal.press("L")
        terminal.type(f"{tmp_path}/nowhere\r")
        terminal.wait_for("cannot look in", "No such file")
        terminal.press("L")
        terminal.type(f"{folder}\r")
        terminal.wait_for("Found the debug data of 1 object", "return cents + sink;")
        terminal.press("Escape")
        terminal.wait_for("Symbol")
        terminal.press("/")
        terminal.type("settle\r")
        terminal.press("i")
        terminal.wait_for("elsewhere/ledger.debug")


@needs_uprobes
def test_markers_tracepoints_and_line_counts(tmp_path):
    program = shutil.copy(build("markers.c", "-O0"), tmp_path)
    with launched(program, "on") as terminal:
        find(terminal, "orderstart", "sdt_shop:order__start  marker")
        terminal.wait_for("$arg2")
        terminal.select("$arg1:string")
        terminal.press("Space", "p")
        terminal.wait_for('arg1="tea" ×')
        terminal.press("p")
        wait_until(lambda: not uprobes(program), "the probe to go")
        terminal.select("order+0x")
        terminal.press("Enter")
        terminal.wait_for_selected("STAP_PROBE2(shop, order__start")

        terminal.press("c")
        runs = re.compile(r"([\d,]+) ○")

        def counts_add_up(screen):
            found = [runs.search(row_with(screen, text)) for text in ("if (number % 2)", "finish(-n", "finish(7)")]
            tests, odd, even = (int(each[1].replace(",", "")) if each else 0 for each in found)
            return even >= 10 and abs(tests - odd - even) <= 2 and abs(odd - 2 * even) <= 4

        terminal.wait(counts_add_up, "two odd numbers for each even one")
        terminal.press("S", "C-u")
        terminal.type(f"{tmp_path}/counted.pb.gz\r")
        wait_until((tmp_path / "counted.pb.gz").exists, "the saved profile")
        terminal.press("c")
        terminal.wait_until_gone("Runs")

        find(terminal, "sys_enter_clock_nanosleep", "syscalls:sys_enter_clock_nanosleep  tracepoint")
        terminal.wait_for_match(r"which_clock +(const )?clockid_t")
        terminal.select("flags")
        terminal.press("Space", "f")
        terminal.type("flags == 0\r")
        terminal.wait_for("if flags == 0", "flags=0 ×")
    assert not uprobes(program)

    with tui_top("report", tmp_path / "counted.pb.gz", size=WIDE) as terminal:
        terminal.wait_for("samples")
        terminal.press("6")
        terminal.wait_for_match(r"order \(lines\)(?s:.*)order:7 +[1-9]")
        terminal.quit()
