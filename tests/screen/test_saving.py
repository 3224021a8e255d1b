"""S, for the whole profile or for what is showing."""

from xml.etree import ElementTree

from support.product import Stacks, wait_until
from support.reports import FORMAT_1
from support.terminal import tui_top
from support.workloads import build


def saved_total(terminal, path, *keys):
    terminal.press("S", "C-u", *keys)
    terminal.type(f"{path.name}\r")
    wait_until(path.exists, path.name)
    return next(title.text for title in ElementTree.parse(path).findall(".//{*}g/{*}title"))


def test_tab_saves_only_what_is_showing(tmp_path):
    with tui_top("report", FORMAT_1, "-K", size=(120, 24), cwd=tmp_path) as terminal:
        terminal.wait_for("mix")
        assert saved_total(terminal, tmp_path / "whole.svg") == "all (1.00 s, 100.00%)"
        assert saved_total(terminal, tmp_path / "showing.svg", "Tab") == "all (760.00 ms, 100.00%)"
        terminal.quit()


def test_a_save_by_the_first_keys_has_the_inlined_frames_that_the_screen_had_put_off(tmp_path):
    with tui_top("-d", 0.2, "--", build("inlined.c"), 100, size=(120, 24), cwd=tmp_path) as terminal:
        terminal.wait_for_match(r"\d{3} samples(?s:.*)outer")
        terminal.type("S\x15live.folded\r")
        wait_until((tmp_path / "live.folded").exists, "the file")
        terminal.wait_for("samples to live.folded")
        terminal.quit()
    stacks = Stacks.parse((tmp_path / "live.folded").read_text()).through("outer")
    assert stacks.through("inner_[i]").total() > 0.8 * stacks.total()
