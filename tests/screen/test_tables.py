"""Top, Tree, Objects and Threads, on a profile whose every number is known."""

import pytest

from support.product import Stacks
from support.reports import FORMAT_1
from support.terminal import tui_top, wait_for_only, wait_for_rows


def test_top_shows_self_and_total(screen):
    screen.wait_for("1,000 samples", "4.0% of stacks cut short", "? help  q quit")
    wait_for_rows(screen, "45.0% 45.0% ▸ compress", "30.0% 30.0% ▸ parse_request",
                  "15.0% 15.0% [kernel] ▸ k copy_bytes", "6.0% 6.0% ▸ visit")
    screen.wait_for_match(r"0\.0% +6\.0% +▸ walk")  # a recursive function counts once
    screen.wait_for_selected("compress")


def test_a_row_opens_into_callers_and_callees(screen):
    screen.press("Enter")
    wait_for_rows(screen, "45.0% 45.0% ▾ compress", "10.0% ├─· i crc_step", "30.0% ├─▸ handle",
                  "15.0% └─▸ flush")
    screen.press("j", "j", "Right", "Right")
    screen.wait_for_selected("▸ serve")
    screen.wait_for("callers of compress")
    screen.press("Left")
    screen.wait_for_selected("▾ handle")
    screen.press("c")
    wait_for_rows(screen, "45.0% 45.0% ▾ compress (no callees)", "10.0% └─· i crc_step",
                  "30.0% 30.0% ▸ parse_request")
    screen.press("+")
    screen.wait_for_selected("▸ compress")


def test_whole_entries_all_entries_and_the_hottest_path(screen):
    screen.press("e")
    wait_for_rows(screen, "45.0% 45.0% ▾ compress", "10.0% ├─· i crc_step", "30.0% ├─▾ handle",
                  "30.0% │ ▾ serve", "30.0% │ · main", "15.0% └─▾ flush", "15.0% · start_thread",
                  "30.0% 30.0% ▸ parse_request")
    screen.press("e", "H")
    screen.wait_for_selected("· main")
    screen.wait_for("└─▸ flush")
    screen.press("E", "End")
    screen.wait_for_selected("start_thread")
    screen.press("C")
    screen.wait_for_selected("▸ walk")
    screen.wait_until_gone("▾")


def test_filter_as_you_type(screen):
    screen.type("/CO")
    wait_for_only(screen, "45.0% 45.0% ▸ compress", "15.0% 15.0% [kernel] ▸ k copy_bytes")
    screen.type("q")
    screen.wait_for('Nothing matches "COq"')
    screen.press("BSpace", "p", "Enter")
    wait_for_only(screen, "15.0% 15.0% [kernel] ▸ k copy_bytes")
    screen.type("/visit")
    wait_for_only(screen, "6.0% 6.0% ▸ visit")
    screen.press("Escape")
    wait_for_only(screen, "15.0% 15.0% [kernel] ▸ k copy_bytes")
    screen.press("Escape")
    screen.wait_for("parse_request")


def test_sorting_keeps_the_cursor_on_its_row(screen):
    screen.press("j", "Enter", "s")
    wait_for_rows(screen, "0.0% 75.0% ▸ handle")
    screen.wait_for_selected("▾ parse_request")
    screen.press("s")
    wait_for_rows(screen, "45.0% 45.0% ▸ compress", "15.0% 15.0% [kernel] ▸ k copy_bytes")
    screen.wait_for("↓Symbol")
    screen.wait_for_selected("▾ parse_request")


def test_escape_undoes_the_latest_step_first(screen):
    screen.type("/co\r")
    screen.press("K")
    wait_for_only(screen, "52.9% 52.9% ▸ compress")
    screen.press("5", "j", "t")
    screen.wait_for("only worker · no kernel", "250 samples")
    wait_for_only(screen, "60.0% 60.0% ▸ compress")
    screen.press("Escape")
    screen.wait_for("850 samples", "/co")
    screen.press("Escape")
    screen.wait_for("1,000 samples", "/co")
    screen.press("Escape")
    screen.wait_for("parse_request")


def test_only_this_object_and_an_empty_list_says_why(screen):
    screen.select("copy_bytes")
    screen.press("d")
    screen.wait_for("only [kernel]")
    wait_for_only(screen, "15.0% 15.0% [kernel] ▸ k copy_bytes", "0.0% 15.0% [kernel] ▸ k sys_write")
    screen.press("K")
    screen.wait_for("The filters leave out all 1,000 samples")
    screen.press("U")
    wait_for_rows(screen, "100.0% 100.0% [kernel] ▸ k copy_bytes")


def test_inlined_functions_can_have_rows_that_name_their_holders(screen):
    screen.press("I")
    wait_for_rows(screen, "35.0% 45.0% ▸ compress", "30.0% 30.0% ▸ parse_request",
                  "15.0% 15.0% [kernel] ▸ k copy_bytes", "10.0% 10.0% ▸ i crc_step in compress")
    screen.press("I")
    screen.wait_until_gone("inlined functions as rows")
    screen.type("/crc\r")
    wait_for_only(screen, "45.0% 45.0% ▸ compress inlines crc_step")


def test_tree(screen):
    screen.press("2")
    wait_for_only(screen, "75.0% ▸ main", "21.0% ▸ start_thread", "4.0% ▸ [truncated]")
    screen.press("j", "e")
    screen.wait(lambda text: text.count("walk") == 3, "three levels of walk")
    screen.press("r")
    screen.wait(lambda text: text.count("walk") == 1 and "visit" in text, "one level of walk")
    screen.press("c")
    wait_for_rows(screen, "45.0% 45.0% ▸ compress", "30.0% 30.0% ▸ parse_request")
    screen.press("c")
    screen.type("/handle\r\r")
    wait_for_only(screen, "0.0% 75.0% ▾ handle", "30.0% 30.0% ├─· compress",
                  "30.0% 30.0% ├─· parse_request", "15.0% └─▸ write")


def test_objects_lead_to_functions_and_their_callers(screen):
    screen.press("4")
    screen.select("[kernel]")
    screen.press("Enter", "H")
    screen.wait_for("Objects › [kernel]  2 functions")
    wait_for_rows(screen, "15.0% 15.0% [kernel] ▾ k copy_bytes", "15.0% [kernel] └─▾ k sys_write",
                  "15.0% ▾ write")
    screen.press("u")
    screen.wait_for("its other functions are unknown")
    screen.press("Escape")
    screen.wait_for_selected("[kernel]  ")


def test_threads_open_into_their_own_trees(screen):
    screen.press("5", "j", "Enter")
    wait_for_only(screen, "75.0% ▸ server", "25.0% ▾ worker", "21.0% ├─▸ start_thread",
                  "4.0% └─▸ [truncated]")


def test_details_say_why_stacks_stop_short(screen):
    screen.press("2", "End", "i")
    screen.wait_for("Function  [truncated]", "4.0%, 40 samples", "stops short, but not why")
    screen.press("i")
    screen.wait_for_selected("[truncated]")


def test_mouse(screen):
    screen.click(40, 4)
    screen.wait_for_selected("▸ parse_request")
    screen.click(40, 4)
    screen.wait_for_selected("▾ parse_request")
    screen.click(40, 4, button=65)
    screen.wait_for_selected("visit")
    screen.click(11, 2)
    screen.wait_for("↓Total")
    screen.click(19, 1)
    footer = screen.wait_for("From the roots").splitlines()[-1]
    screen.click(footer.index("? help"), 23)
    screen.wait_for("Self is the share of samples")


def test_a_deep_bushy_tree_keeps_names_in_sight(tmp_path):
    spine = [f"level_{i}" for i in range(120)]
    path = tmp_path / "deep.folded"
    path.write_text("".join(f"p;{';'.join(spine[:i + 1])};side 1\n" for i in range(120))
                    + f"p;{';'.join(spine)};the_very_bottom 500\n")
    with tui_top("report", path) as terminal:
        terminal.wait_for("the_very_bottom")
        terminal.press("2", "H")
        terminal.wait_for_selected("the_very_bottom")
        terminal.wait_for("level_119", "level_110")
        terminal.quit()


@pytest.mark.parametrize("flags, rows", [
    (["-E", "2", "-n"], ["45.0% 45.0% 450 ▸ compress", "30.0% 30.0% 300 ▸ parse_request"]),
    (["--percent-limit", "31"], ["45.0% 45.0% ▸ compress"]),
    (["--children", "-E", "1"], ["0.0% 75.0% ▸ handle"]),
    (["--no-inline", "-K", "-E", "1"], ["52.9% 52.9% ▸ compress"]),
    (["-U", "-E", "1"], ["100.0% 100.0% [kernel] ▸ k copy_bytes"]),
    (["--comms", "worker", "--symbols", "visit"], ["24.0% 24.0% ▸ visit"]),
    (["--sort", "symbol,comm", "--symbols", "compress"],
     ["20.0% 30.0% server ▸ compress", "15.0% 15.0% worker ▸ compress"]),
])
def test_display_flags(profile, flags, rows):
    with tui_top("report", profile, *flags) as terminal:
        wait_for_only(terminal, *rows)
        terminal.quit()


def test_baseline_from_a_file(profile, tmp_path):
    before = tmp_path / "before.folded"
    before.write_text("server;main;serve;handle;compress 10\nserver;main;serve;slow_path 90\n")
    with tui_top("report", profile, "--baseline", before, "--compare", "share") as terminal:
        wait_for_rows(terminal, "45.0% +35.0% 45.0% ▸ compress", "30.0% new 30.0% ▸ parse_request")
        terminal.press("s", "s")
        wait_for_rows(terminal, "0.0% -90.0% 0.0% · slow_path")
        terminal.press("2")
        wait_for_rows(terminal, "75.0% -25.0% ▸ main", "21.0% new ▸ start_thread")
        terminal.press("3", "j")
        terminal.wait_for("grew", "shrank", "75.0% -25.0%  main")
        terminal.quit()


def test_marked_baseline(screen):
    screen.press("b", "=", "5", "j", "t")
    wait_for_rows(screen, "60.0% +15.0% 60.0% ▸ compress")
    screen.press("I")
    screen.wait_for("not comparable with the baseline")
    wait_for_rows(screen, "60.0% 60.0% ▸ compress")
    screen.press("I", "r", "Enter")
    screen.wait_for("paths not comparable")
    wait_for_rows(screen, "60.0% +15.0% 60.0% ▾ compress", "60.0% └─▸ flush")
    screen.press("b")
    wait_for_rows(screen, "60.0% 60.0% ▾ compress")


def test_a_large_profile_builds_thread_trees_in_the_background(tmp_path):
    """Past 100,000 nodes, trees and searches take other paths, which must give the same numbers."""
    path = tmp_path / "large.folded"
    path.write_text("".join(f"t{i % 2};root{i % 2};a{i % 200};b{i // 200};c{i % 25}x 1\n"
                            for i in range(50000)))
    with tui_top("report", path) as terminal:
        terminal.wait_for("50,000 samples")
        terminal.press("5", "Enter")
        wait_for_only(terminal, "50.0% ▾ t0", "50.0% └─▸ root0", "50.0% ▸ t1")
        terminal.type("3/c24x")
        terminal.wait_for('4.0% of the samples match "c24x"')
        terminal.press("C-u")
        terminal.type("199\r")
        terminal.wait_for('0.9% of the samples match "199"')
        terminal.quit()


def test_saving_folded_stacks_says_that_they_hold_one_event(tmp_path):
    with tui_top("report", FORMAT_1, size=(120, 24), cwd=tmp_path) as terminal:
        terminal.wait_for("mix")
        terminal.press("S", "C-u")
        terminal.type("one.folded\r")
        terminal.wait_for("aved 100 samples to one.folded: folded stacks hold only one event")
        terminal.quit()
    assert Stacks.parse((tmp_path / "one.folded").read_text()).total() == 100
