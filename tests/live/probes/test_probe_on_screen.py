"""The screen's answers to "which calls are slow?" and "why does it fail?", live and saved."""

import re
from contextlib import contextmanager

from support.probes import WITH_TRACEFS, is_armed, needs_uprobes, requesting
from support.product import TUI_TOP, wait_until
from support.terminal import Terminal, tui_top

pytestmark = needs_uprobes


@contextmanager
def watching(workload, *prefix):
    with Terminal(*WITH_TRACEFS, *prefix, TUI_TOP, "-p", workload.pid, "-d", "0.2", "--window", "all",
                  size=(120, 50), cwd=workload.program.parent) as terminal:
        terminal.wait_for_match(r" [1-9][\d,]* samples")
        yield terminal


def answer(terminal, key, text):
    terminal.press(key, "C-u")
    terminal.type(text)
    terminal.press("Enter")


def open_source(terminal, function):
    terminal.press("1", "o")
    terminal.type(function)
    terminal.wait(lambda _: re.search(rf"probe_paths +{function}\b", terminal.selected()), function)
    terminal.press("Enter")
    terminal.wait_for("○")


def test_one_key_shows_why_a_function_fails_and_a_saved_profile_keeps_it(tmp_path):
    with requesting(tmp_path, "steady") as workload, watching(workload) as terminal:
        open_source(terminal, "handle")
        terminal.press("Y")
        terminal.wait_for("handle if $retval < 0", "retval=-EINVAL", "origin: check_mode:", "check_mode() = -EINVAL")
        terminal.wait_for_selected("/* raw")
        terminal.press("Enter")
        terminal.wait_for_match(r"^ check_mode  \S*probe_paths.c(?s:.*)(MODE_RAW|EINVAL).* origin\b")
        terminal.press("Escape", "y")
        terminal.wait_for_match(r"--depth\s+2\s+--path\s+'handle\s+if\s+\$retval\s+<\s+0'")
        terminal.press("Escape", "Escape")
        terminal.wait_for_match(r"err = check_m.* = -EINVAL origin below")

        terminal.press("6")
        answer(terminal, "n", "submit%call")
        terminal.wait_for("Slowest calls", "submit < send_without_end")
        answer(terminal, "f", "len mode if mode == MODE_RAW")
        terminal.wait_for("submit (timed) if mode == MODE_RAW", "mode: 1 value", "submit < send_without_end")
        answer(terminal, "S", "kept.pb.gz")
        wait_until((tmp_path / "kept.pb.gz").exists, "the file")
        terminal.quit()

    with tui_top("report", tmp_path / "kept.pb.gz", size=(120, 50)) as terminal:
        terminal.wait_for("samples")
        terminal.press("6")
        terminal.wait_for("submit (timed) if mode == MODE_RAW", "calls timed: p50", "total ", "█", "mode: 1 value",
                          "len=100 mode=MODE_RAW", "submit < send_without_end")
        terminal.press("Up", "Enter")
        terminal.wait_for("origin: check_mode:", "err = check_mode(req);", "check_mode() = -EINVAL")
        terminal.quit()


def test_keys_change_a_path_s_depth_and_enter_goes_down_into_a_callee(tmp_path):
    with requesting(tmp_path, "steady") as workload, watching(workload) as terminal:
        open_source(terminal, "submit")
        terminal.press("Y")
        terminal.wait_for("origin: check_mode:")
        terminal.press("<")
        terminal.wait_for("origin: check_mode()")
        terminal.press("<")
        terminal.wait_for("origin: handle()")
        terminal.press(">")
        terminal.wait_for("origin: check_mode()")
        terminal.wait_for_selected("check_mode() = -EINVAL")
        terminal.press("Enter")
        terminal.wait_for("origin: check_mode:")
        terminal.quit()


def test_a_tracepoint_is_typed_with_its_condition(tmp_path):
    with requesting(tmp_path, "steady") as workload, watching(workload) as terminal:
        terminal.press("6")
        answer(terminal, "n", "sched:sched_switch prev_comm if prev_state != 0")
        terminal.wait_for("prev_comm: 1 value", '"probe_paths" ×')
        terminal.quit()


def test_a_line_takes_a_condition_which_its_command_and_its_event_have_too(tmp_path):
    with requesting(tmp_path, "steady") as workload, watching(workload) as terminal:
        open_source(terminal, "check_mode")
        terminal.press("Home")
        terminal.select("MODE_SIGNAL")
        answer(terminal, "f", "if req->size")
        terminal.wait_for("in the condition, at column 1")
        terminal.press("Escape")
        answer(terminal, "f", "req->mode if req->mode & MODE_RAW")
        terminal.wait_for_match(r"(\d+) hits? if req->mode & MODE_RAW(?s:.*)req->mode=MODE_RAW \(2\) ×\1 *$")
        terminal.press("y")
        terminal.wait(lambda screen: "--trace'check_mode:2req->modeifreq->mode&MODE_RAW'" in "".join(screen.split()),
                      "the command")
        terminal.press("Escape", "Escape", "2", "Tab")
        terminal.wait_for("probe:check_mode:2 if")
        terminal.quit()


def test_a_hot_function_is_timed_for_a_part_of_each_second(tmp_path):
    with requesting(tmp_path, "hot") as workload, watching(workload) as terminal:
        terminal.press("6")
        answer(terminal, "n", "submit%call")
        terminal.wait_for_match(r"sampled \S+%(?s:.*)Sampled: it fires so often")
        count = re.compile(r"([\d,]+) calls timed")
        first = terminal.wait_for_match(count.pattern)[1]
        terminal.wait(lambda screen: (now := count.search(screen)) and now[1] != first, "more calls")
        wait_until(lambda: not is_armed(workload, "submit"), "the probe to rest")
        terminal.quit()


def test_ctrl_z_takes_the_screens_probes_out(tmp_path):
    # Only a job of a shell with job control can be stopped by the terminal.
    job = ("sh", "-mc", '"$@"; echo stopped; read -r _; fg', "sh")
    with requesting(tmp_path, "steady") as workload, watching(workload, *job) as terminal:
        terminal.press("6")
        answer(terminal, "n", "submit")
        wait_until(lambda: is_armed(workload, "submit"), "the probe")
        terminal.press("C-z")
        terminal.wait_for("stopped")
        assert not is_armed(workload, "submit")
        terminal.press("Enter")
        terminal.wait_for("while tui-top was suspended")
        wait_until(lambda: is_armed(workload, "submit"), "the probe to be back")
        terminal.quit()
