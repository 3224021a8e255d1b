"""Sizes, locales, odd names, and giving the terminal back."""

import os
import re
import shlex
import signal
import stat
import subprocess
import unicodedata
from pathlib import Path

import pytest

from support.product import SOURCE, TUI_TOP, wait_until
from support.terminal import Terminal, tui_top

MODES = ("alternate_on", "mouse_any_flag", "keypad_cursor_flag", "cursor_flag")


def pid_of_program(terminal):
    shell = terminal.variable("pane_pid")
    return int(Path(f"/proc/{shell}/task/{shell}/children").read_text().split()[0])


def is_given_back(terminal):
    settings = subprocess.run(["stty", "-a", "-F", terminal.variable("pane_tty")], check=True,
                              capture_output=True, text=True).stdout.split()
    modes = [terminal.variable(mode) for mode in MODES]
    return modes == ["0", "0", "0", "1"] and {"icanon", "echo", "icrnl"} <= set(settings)


@pytest.mark.parametrize("ending, status", [
    ("q", 0), ("C-c", 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
    (signal.SIGSEGV, 128 + signal.SIGSEGV), (signal.SIGABRT, 128 + signal.SIGABRT),
])
def test_the_terminal_is_restored(profile, ending, status):
    with tui_top("report", profile, env={"ASAN_OPTIONS": "handle_segv=0:exitcode=99"},
                 cwd=profile.parent) as terminal:
        terminal.wait_for("compress")
        assert not is_given_back(terminal)
        if isinstance(ending, str):
            terminal.press(ending)
        else:
            os.kill(pid_of_program(terminal), ending)
        assert "compress" not in terminal.wait_for_exit(status)
        assert is_given_back(terminal)


def test_ctrl_z_and_back(profile):
    with Terminal("sh", "-i", env={"PS1": "ready> ", "ENV": ""}) as terminal:
        terminal.wait_for("ready>")
        terminal.type(shlex.join([str(TUI_TOP), "report", str(profile)]) + "\r")
        terminal.wait_for("compress")
        terminal.press("C-z")
        terminal.wait_for("Stopped")
        assert is_given_back(terminal)
        terminal.resize(100, 30)
        terminal.type("fg\r")
        terminal.wait(lambda screen: "q quit" in screen.splitlines()[29], "the footer, lower down")
        terminal.press("Down")
        terminal.wait_for_selected("parse_request")
        terminal.press("q")
        terminal.wait_until_gone("parse_request")
        terminal.type("exit\r")
        terminal.wait_for_exit()


@pytest.mark.parametrize("detach", [[], ["setsid", "-w"]], ids=["with SIGHUP", "without"])
def test_a_hang_up_ends_the_run(profile, tmp_path, detach):
    status = tmp_path / "status"
    script = f'trap : HUP; "$@"; echo $? >{shlex.quote(str(status))}'
    with Terminal(*detach, "sh", "-c", script, "sh", TUI_TOP, "report", profile) as terminal:
        terminal.wait_for("compress")
    assert wait_until(lambda: status.exists() and status.read_text(), "the end") == "0\n"


def test_keys_come_from_the_terminal_when_stdin_is_the_profile(profile):
    with Terminal("sh", "-c", 'cat "$1" | "$0" report -', TUI_TOP, profile) as terminal:
        terminal.wait_for("compress")
        terminal.press("j")
        terminal.wait_for_selected("parse_request")
        terminal.quit()


def test_a_slow_load_shows_progress_and_can_be_quit(tmp_path):
    os.mkfifo(fifo := tmp_path / "slow")
    with open(fifo, "r+b", buffering=0) as writer, \
            Terminal("sh", "-c", '"$0" report - <"$1"', TUI_TOP, fifo) as terminal:
        writer.write(b"p;main 1\n" * 100)
        terminal.wait_for_match(r"Reading .*: \d+ B")
        terminal.quit()


def test_a_file_that_cannot_be_read_ends_with_its_error(tmp_path):
    (path := tmp_path / "bad.folded").write_bytes(b"\x00\x01\x02 not a profile")
    with tui_top("report", path.name, cwd=tmp_path) as terminal:
        assert re.search("^tui-top: .*bad.folded", terminal.wait_for_exit(1), re.MULTILINE)
        assert is_given_back(terminal)


@pytest.mark.parametrize("kind", ["dumb", "no-such-type"])
def test_a_terminal_that_cannot_be_drawn_on(profile, kind):
    with tui_top("report", profile, env={"TERM": kind}, size=(120, 24)) as terminal:
        assert "or use --stdio" in terminal.wait_for_exit(1)


def test_small_and_large(screen):
    screen.resize(20, 4)
    screen.wait_for_match(r"\A 1,000 samples\n +45\.0% ▸ compress\n +30\.0% ▸ parse_req…\n.*q quit")
    screen.press("3", "j")
    screen.wait_for_selected("main")
    screen.resize(1, 1)
    screen.press("1")
    screen.resize(250, 70)
    screen.wait(lambda text: "d only this object" in text.splitlines()[69], "a longer footer")
    screen.wait_for_selected("compress")


def test_ascii_locale(profile):
    profile.write_text(profile.read_text() + "server;main;größe 500\n")
    with tui_top("report", profile, env={"LC_ALL": "C"}) as terminal:
        terminal.wait_for(r"gr\u00f6\u00dfe")
        terminal.press("j", "e")
        assert terminal.wait_for("|-- handle", "`-- flush").isascii()
        terminal.press("3")
        assert terminal.wait_for("|main").isascii()
        terminal.quit()


@pytest.mark.parametrize("env, colours", [
    ({}, r"38;5;\d+"), ({"TERM": "screen"}, r"3[1-6]"), ({"NO_COLOR": "1"}, None)])
def test_colours(profile, env, colours):
    with tui_top("report", profile, env=env) as terminal:
        terminal.wait_for_selected("compress")
        terminal.press("3")
        terminal.wait_for_selected("all")
        codes = set(re.findall(r"\x1b\[([34][0-8][\d;]*)m", terminal.text(styled=True)))
        assert any(re.fullmatch(colours, code) for code in codes) if colours else not codes
        terminal.quit()


def columns(text):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
               for c in text)


def test_double_width_names(tmp_path):
    long_name = "とても長い関数の名前" * 5
    path = tmp_path / "wide.folded"
    path.write_text(f"処理;主;計算する 50\n処理;主;e\u0301tude 25\n処理;主;{long_name} 25\n")
    with tui_top("report", path) as terminal:
        lines = terminal.wait_for("▸ 計算する", "▸ e\u0301tude", "…").splitlines()
        assert columns(next(line for line in lines if "とても" in line)) in (79, 80)
        terminal.type("/計算")
        terminal.wait_until_gone("tude")
        terminal.press("Enter", "3")
        boxes = terminal.wait_for("▏計算する").splitlines()[5]
        assert [columns(boxes[:m.start()]) for m in re.finditer("▏", boxes)] == [0, 20, 40]
        terminal.quit()


def test_control_bytes_are_shown_as_text(tmp_path):
    path = tmp_path / "odd.folded"
    path.write_bytes(b"c\x1b[2J;main;a\x1b]2:x\x07\xff\xe2\x80\xaeb 5\n")
    with tui_top("report", path) as terminal:
        for keys in ("1", "2E", "3", "1i"):
            terminal.type(keys)
            terminal.wait_for(r"a\x1b]2:x\x07\xff\u202eb")
        terminal.press("5")
        terminal.wait_for(r"c\x1b[2J")
        terminal.quit()


def test_an_unknown_key_sequence_is_not_taken_for_keys(screen):
    screen.type("\x1b[27;5;3~j")
    screen.wait_for_selected("▸ parse_request")


def test_help_lists_every_action(profile):
    listed = re.findall(r'X\(\w+, +\w+, +"(.+?)", +N_\(".*?"\), +N_\("(.+?)"\)\)',
                        (SOURCE / "ui/screen/action_list.h").read_text())
    assert len(listed) > 40
    with tui_top("report", profile, size=(160, 150)) as terminal:
        terminal.wait_for("compress")
        terminal.press("F1")
        text = terminal.wait_for("Mouse")
        for keys, line in listed:
            assert re.search(f"^ {re.escape(keys)} +{re.escape(line)}$", text, re.MULTILINE)
        terminal.quit()


def test_saving(screen, profile):
    saved = profile.parent / "saved.folded"
    screen.press("S", "C-u")
    screen.type("saved.folded\r")
    screen.wait_for("1 note")
    assert sorted(saved.read_text().splitlines()) == sorted(profile.read_text().splitlines())
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600

    saved.write_text("precious")
    screen.press("S", "C-u")
    screen.type("saved.folded\r")
    screen.wait_for("saved.folded exists. Replace it? [y/n]")
    screen.press("n", "S", "C-u")
    screen.type("no/such/folder\r")
    screen.wait_for("2 notes")
    assert saved.read_text() == "precious"
    screen.press("!")
    screen.wait_for("no/such/folder", "No such file or directory")
    screen.press("S", "Enter")
    screen.wait_for("3 notes")
    assert (profile.parent / "tui-top.pb.gz").read_bytes()[:2] == b"\x1f\x8b"
