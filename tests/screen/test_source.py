"""The line browser on a profile: heat, moving about, assembly and the finder."""

import re
import shutil
import subprocess

import pytest

from support.browser import WIDE, go_to, line_number, open_function, row_with, shares
from support.product import run
from support.terminal import tui_top
from support.workloads import build, build_go


def record(program, profile):
    run("record", "-F", 2000, "-o", profile, "--", program, 0.5)
    return profile


@pytest.fixture(scope="module", name="profile")
def ledger_profile(tmp_path_factory):
    return record(build("ledger.c"), tmp_path_factory.mktemp("ledger") / "ledger.pb.gz")


@pytest.fixture(name="settle")
def settle_page(profile):
    with tui_top("report", profile, size=WIDE) as terminal:
        terminal.wait_for_selected("settle")
        terminal.press("a")
        terminal.wait_for_selected("the hot line")
        yield terminal
        terminal.quit()


def test_heat_stands_on_its_line_and_a_call_on_the_caller(settle):
    """The loops run 500, 100 + 100 and 100 thousand rounds."""
    screen = settle.text()
    hot, call, inlined = (shares(row_with(screen, comment))
                          for comment in ("the hot line", "the call", "the inlined call"))
    assert hot[1] >= hot[0] > call[1] > inlined[1] > 3
    assert call[0] < 2 and inlined[0] > 3
    assert 85 < hot[1] + call[1] + inlined[1] <= 100.2
    assert shares(row_with(screen, "a line with no code")) == (0, 0)

    settle.press("I")
    settle.wait(lambda screen: shares(row_with(screen, "the inlined call"))[0] < 2,
                "inlined code to count as a call")


def test_marks_and_numbers(settle):
    screen = settle.text()
    absolute = line_number("the first line")
    relative = absolute - line_number("void settle(")
    assert re.search(rf"○ +{relative} +{absolute} ", row_with(screen, "the first line"))
    assert "○" not in row_with(screen, "a line with no code")


def test_steps_by_heat_mark_and_search(settle):
    for key, comment in (("n", "the call"), ("n", "the inlined call"), ("N", "the call"),
                         ("H", "the hot line"), ("M", "the first line"), ("m", "the hot line")):
        settle.press(key)
        settle.wait_for_selected(comment)
    settle.type("/CALL *")
    settle.wait_for_selected("the call")
    settle.press("Enter", "n")
    settle.wait_for_selected("the inlined call")
    settle.type("/absent\r")
    settle.wait_for("No line here has")


def test_follows_calls_and_inlined_bodies_and_comes_back(settle):
    go_to(settle, "the call")
    settle.press("Enter")
    settle.wait_for("audit rounds")
    go_to(settle, "audit rounds")
    settle.press("Enter")
    screen = settle.wait_for("the inlined loop", "only inlined", "at 2 sites",
                             "inlined in audit", "inlined in settle")
    assert shares(row_with(screen, "the inlined loop"))[0] > 10
    settle.press("Escape")
    settle.wait_for_selected("audit rounds")
    settle.press("Escape")
    settle.wait_for_selected("the call")

    go_to(settle, "two calls")
    settle.press("Enter")
    settle.wait_for("Which call?")
    settle.select("interest")
    settle.press("Enter")
    settle.wait_for("return cents - sink;")
    settle.press("Escape")
    settle.wait_for_selected("two calls")


def test_assembly_has_heat_lines_and_named_targets(settle):
    hot_line = shares(settle.selected())[0]
    settle.press("A")
    screen = settle.wait_for("Offset", "the hot line")
    rows = screen.splitlines()
    after = rows[rows.index(next(row for row in rows if "the hot line" in row)):]
    loop = after[:next(i for i, row in enumerate(after) if "the call" in row)]
    assert sum(shares(row)[0] for row in loop) == pytest.approx(hot_line, abs=0.5)
    call = next(row for row in rows if re.search(r"call\w* +audit", row))
    assert shares(call)[1] > 10 > shares(call)[0]

    go_to(settle, "strlen@plt")
    settle.press("A")
    settle.wait_for_selected("a library call")


def test_finder_opens_functions_without_samples(settle):
    settle.press("o")
    settle.type("nvrcal")
    settle.wait_for_selected("never_called")
    settle.press("Enter")
    settle.wait_for("never reached", "0 samples")


def test_the_pane_goes_below_on_a_narrow_screen(settle):
    settle.resize(80, 24)
    go_to(settle, "doubled;")
    settle.wait_for_match(r"^─ settle:5 at settle\+\d+ ─+\n account  cents")
    settle.press("v")
    settle.wait_for("struct account *")


def test_a_profile_without_its_binary_keeps_its_lines(tmp_path):
    program = shutil.copy(build("ledger.c"), tmp_path)
    profile = record(program, tmp_path / "gone.pb.gz")
    shutil.copy(build("split.c"), program)
    with tui_top("report", profile, size=WIDE) as terminal:
        terminal.wait_for_selected("settle")
        terminal.press("a")
        assert shares(terminal.wait_for_selected("the hot line"))[0] > 30
        assert "○" not in terminal.text()
        terminal.quit()


def test_stripped_code_shows_its_assembly(tmp_path):
    program = tmp_path / "bare"
    subprocess.run(["strip", "-o", program, build("ledger.c", "-Wl,--build-id=0xba5e")], check=True)
    with tui_top("report", record(program, tmp_path / "bare.pb.gz"), size=WIDE) as terminal:
        terminal.wait_for_selected("[bare+0x")
        terminal.press("a")
        terminal.wait_for("Offset", "strlen@plt")
        assert shares(terminal.selected())[1] > 15
        terminal.quit()


@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",)], ids=["dwarf", "stripped"])
def test_go(tmp_path, flags):
    profile = record(build_go("ledger.go", *flags), tmp_path / "go.pb.gz")
    with tui_top("report", profile, size=WIDE) as terminal:
        terminal.wait_for("main.(*account).settle")
        open_function(terminal, "main.main")
        assert shares(terminal.wait_for_selected("the call"))[1] > 80
        assert ("○" in terminal.text()) == (not flags)
        terminal.press("Enter")
        terminal.wait_for("func (a *account) settle")
        terminal.quit()


def test_samples_on_lines_of_another_file_are_owned_up_to(tmp_path):
    (tmp_path / "body.h").write_text("for (volatile long i = 0; i < 100000000; i++);\n")
    (tmp_path / "main.c").write_text('int main(void)\n{\n#include "body.h"\n}\n')
    subprocess.run(["gcc", "-g", "main.c"], cwd=tmp_path, check=True)
    with tui_top("report", record(tmp_path / "a.out", tmp_path / "main.pb.gz")) as terminal:
        terminal.wait_for_selected("main")
        terminal.press("a")
        terminal.wait_for("of its samples are on none of these lines")
        terminal.press("A")
        terminal.wait_for("body.h:1")
        terminal.quit()


def test_folded_stacks_have_nothing_to_show(tmp_path):
    (tmp_path / "names.folded").write_text("server;main;serve 3\n")
    with tui_top("report", tmp_path / "names.folded") as terminal:
        terminal.wait_for_selected("serve")
        terminal.press("a")
        terminal.wait_for("only a name for this function")
        terminal.quit()
