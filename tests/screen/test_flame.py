"""The flame graph, on a profile whose every number is known."""

import re

from support.terminal import tui_top


def width_of(screen, name):
    """Of a box that another follows, or that reaches the right edge."""
    line = next(line.ljust(80) for line in screen.splitlines() if re.search(f"[▏▸]{name}", line))
    return len(re.search(f"[▏▸]{name}[^▏▸]*", line)[0])


def background_of(styled, name):
    return re.findall(r"48;5;(\d+)", styled[:styled.index(f"▏{name}")])[-1]


def test_boxes_are_as_wide_as_their_shares_and_coloured_by_kind(screen):
    screen.press("3")
    text = screen.wait_for("▏copy_bytes")
    assert [width_of(text, name) for name in ("all", "main", "parse_request")] == [80, 60, 24]
    styled = screen.text(styled=True)
    assert background_of(styled, "main") in ("215", "222")
    assert background_of(styled, "sys_write") in ("111", "153")
    screen.press("I")
    screen.wait_for("▏crc_st")
    assert background_of(screen.text(styled=True), "crc_st") in ("114", "151")


def test_moving_and_zooming(screen):
    screen.press("3", "j", "Right", "j")
    screen.wait_for("15.0%  flush  150 samples")
    screen.press("k", "Enter")
    assert width_of(screen.wait_until_gone("▏main"), "start_thread") == 80
    screen.press("j", "Right", "Enter")
    screen.wait_until_gone("flush")
    screen.press("Escape")
    assert "▏main" not in screen.wait_for("▏flush")
    screen.press("Escape")
    screen.wait_for("▏main")
    screen.wait_for_selected("walk")


def test_search_gives_the_matched_share(screen):
    screen.type("3/walk")
    screen.wait_for('6.0% of the samples match "walk"')
    screen.press("C-u")
    screen.type("compress\rn")
    screen.wait_for('45.0% of the samples match "compress"', "15.0%  compress")
    screen.press("n")
    screen.wait_for("30.0%  compress  300 samples  Self 30.0%")


def test_inverted_and_onward_to_callers(screen):
    screen.press("3", "v", "j")
    assert width_of(screen.wait_for("From the leaves", "45.0%  compress"), "compress") == 36
    screen.press("c")
    screen.wait_for("▾ compress", "├─▸ handle", "└─▸ flush")
    screen.press("Escape")
    screen.wait_for("From the leaves")


def test_a_click_selects_and_another_zooms(screen):
    screen.press("3")
    screen.wait_for("▏start_thread")
    screen.click(70, 4)
    screen.wait_for_selected("start_thread")
    screen.click(70, 4)
    screen.wait_until_gone("▏main")


def test_a_trunk_of_only_children_takes_one_row(tmp_path):
    trunk = ";".join(f"layer_{i}" for i in range(18))
    (tmp_path / "trunk.folded").write_text(f"p;{trunk};run;left 60\np;{trunk};run;right 40\n")
    with tui_top("report", tmp_path / "trunk.folded") as terminal:
        terminal.wait_for("right")
        terminal.press("3")
        rows = terminal.wait_for("▏left").splitlines()[3:7]
        assert re.fullmatch(r"▏\+\d+ › layer_1\d( › layer_1\d)* › layer_17", rows[1]), rows
        assert (rows[0], rows[2], rows[3].split()) == ("▸all", "▏run", ["▏left", "▏right"])
        terminal.press("j", "Left", "Left")
        terminal.wait_for("layer_15 › +2", "100.0%  layer_15")
        terminal.press("j")
        terminal.wait_for("100.0%  run")
        terminal.type("/layer_3\rn")
        terminal.wait_for("▸layer_0 › layer_1 › layer_2 › layer_3 › +14")
        terminal.quit()
