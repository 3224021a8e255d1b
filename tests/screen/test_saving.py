"""S, for the whole profile or for what is showing."""

from xml.etree import ElementTree

from support.product import wait_until
from support.reports import FORMAT_1
from support.terminal import tui_top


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
