"""However a run ends, the profile that was asked for is saved."""

import signal
import subprocess

from support.product import TUI_TOP, Stacks, environment
from support.terminal import tui_top
from support.workloads import build, running, stalling_dwarf

CHAIN = ("main", "common", "three_quarters")
SKIPPED = "some inlined frames and lines are missing"


def test_quitting_after_the_command_has_ended_saves(tmp_path):
    output = tmp_path / "out.folded"
    without_dwarf = build("split.c", "-static", "-g0")
    with tui_top("-e", "cpu-clock:u", "-F", 2000, "-o", output, "--", without_dwarf, 0.15) as terminal:
        terminal.wait_for("The profile is kept", "three_quarters")
        # Saving is a round trip, after which the engine has no more news.
        terminal.press("S", "C-u")
        terminal.type(str(tmp_path / "other.folded"))
        terminal.press("Enter")
        terminal.wait_for("aved")
        terminal.quit()
    Stacks.parse(output.read_text()).require_chain(*CHAIN)


def test_ctrl_c_skips_debug_data_that_takes_too_long(tmp_path):
    output = tmp_path / "out.folded"
    with tui_top("record", "-F", 2000, "-o", output, "--", build("split.c"), 0.15,
                 env=stalling_dwarf(), size=(120, 24)) as terminal:
        terminal.wait_for("reading inlined frames and lines (Ctrl-C skips them)")
        terminal.press("C-c")
        assert SKIPPED in terminal.wait_for_exit()
    Stacks.parse(output.read_text()).require_chain(*CHAIN)


def test_sigterm_does_not_wait_for_ever_for_debug_data(tmp_path):
    output = tmp_path / "out.folded"
    script = f"{build('split.c')} 0.15; echo done >&2; exec sleep 1000"
    with running(TUI_TOP, "record", "-F", 2000, "-o", output, "--", "sh", "-c", script, text=True,
                 env=environment(**stalling_dwarf()), stderr=subprocess.PIPE) as recorder:
        assert "done\n" in recorder.stderr
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait(60) == 0
        assert SKIPPED in recorder.stderr.read()
    Stacks.parse(output.read_text()).require_chain(*CHAIN)


def test_a_conversion_that_is_terminated_fails(tmp_path):
    with running(TUI_TOP, "report", "-", "-o", tmp_path / "out.pb.gz", env=environment(),
                 stdin=subprocess.PIPE, stderr=subprocess.PIPE) as reporter:
        # More than a pipe holds, so it is being read by the time that this returns.
        reporter.stdin.write(b"app;main 1\n" * 20000)
        reporter.stdin.flush()
        reporter.send_signal(signal.SIGTERM)
        assert reporter.wait(60) == 1
        assert b"interrupted before stdin was read whole" in reporter.stderr.read()
    assert not list(tmp_path.iterdir())


def test_a_terminal_is_not_read_as_a_profile():
    with tui_top("report", "-") as terminal:
        assert "it is a terminal" in terminal.wait_for_exit(status=2)
