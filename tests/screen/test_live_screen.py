"""The screen on a running program, which works only when it is told to."""

import os
import re
from contextlib import contextmanager

import pytest

from support.terminal import rows_of, tui_top
from support.workloads import build, running


@pytest.fixture
def orders(tmp_path):
    os.mkfifo(tmp_path / "orders")
    with open(tmp_path / "orders", "r+b", buffering=0) as fifo:
        yield fifo


@contextmanager
def watching(orders, *flags, program=None, **options):
    program = program or build("on_demand.c", "-pthread")
    with tui_top("-d", "0.1", "-e", "cpu-clock:u", *flags, "--", program, orders.name,
                 **options) as terminal:
        terminal.wait_for("CPU")
        yield terminal
        terminal.quit()


def samples(screen):
    return int(re.search(r"([\d,]+) samples?", screen)[1].replace(",", ""))


def self_share(screen, name):
    row = next((row for row in rows_of(screen) if row.endswith(f" {name}")), "0%")
    return float(row.split("%")[0].lstrip("<"))


def work(terminal, orders, order):
    """Gives one order, which is worth 300 samples, and waits for most of them."""
    before = samples(terminal.text())
    orders.write(order)
    terminal.wait(lambda screen: samples(screen) > before + 200, "the work to show")


def test_header_output_and_exit(orders):
    with watching(orders, size=(110, 24)) as terminal:
        work(terminal, orders, b"a")
        terminal.wait_for_match(r"tui-top  [\d.]+ of \d+ CPUs? busy  cpu-clock:u 999 Hz  all .*s"
                                r"  \d+ samples  0 lost  (whole stacks|\S+ (of )?stacks cut)")
        terminal.press("O")
        terminal.wait_for(r"did     a \x1b]0;title\x07")
        orders.write(b"q")
        terminal.press("Escape")
        terminal.wait_for("The command exited with status 3. The profile is kept.", "first_kind")
        terminal.press("z")
        terminal.wait_for("the profile stays as it is", "first_kind")


def test_the_cursor_and_open_nodes_outlast_new_numbers(orders):
    with watching(orders) as terminal:
        work(terminal, orders, b"a")
        terminal.wait_for_selected("first_kind")
        terminal.press("Right", "Right", "Right")
        terminal.wait_for_selected("└─▾ run")
        orders.write(b"bbb")

        def overtaken_while_keys_are_pressed(screen):
            terminal.press("Up", "Down")
            return self_share(screen, "second_kind") > 60

        terminal.wait(overtaken_while_keys_are_pressed, "second_kind to take the lead")
        terminal.wait_for_selected("└─▾ run")
        terminal.wait(lambda screen: "second_kind" in rows_of(screen)[0] and
                      "▾ first_kind" in rows_of(screen)[1], "the rows to have changed places")


def test_pause_holds_the_display_while_sampling_goes_on(orders):
    with watching(orders) as terminal:
        work(terminal, orders, b"a")
        terminal.press("Space")
        paused = samples(terminal.wait_for("Paused"))
        orders.write(b"bb")
        terminal.press("O")
        terminal.wait(lambda screen: screen.count("did     b") == 2, "the work to be done")
        terminal.press("O")
        assert samples(terminal.wait_for("first_kind")) == paused
        terminal.press("Space")
        terminal.wait(lambda screen: self_share(screen, "second_kind") > 50, "the later samples")


def test_a_pause_holds_the_timeline_through_a_new_snapshot(orders):
    with watching(orders, size=(110, 24)) as terminal:
        work(terminal, orders, b"a")
        terminal.press("Space")
        covered = re.search(r"all ([\d.]+) (m?s)", terminal.wait_for("Paused"))
        paused_at = float(covered[1]) / (1000 if covered[2] == "ms" else 1)
        orders.write(b"bbbb")
        terminal.press("O")
        terminal.wait(lambda screen: screen.count("did     b") == 4, "the work to be done")
        terminal.press("O", "U")
        terminal.wait_for(" 0 samples")
        terminal.press("Escape")
        terminal.wait_for("first_kind")
        terminal.press("[")
        assert float(terminal.wait_for_match(r"only ([\d.]+) s to")[1]) <= paused_at + 0.1


def test_zero_and_baseline(orders):
    with watching(orders) as terminal:
        work(terminal, orders, b"a")
        terminal.press("O")
        terminal.wait_for("did     a")
        terminal.press("O", "b", "z")
        terminal.wait_for("No samples yet", "idle or blocked")
        work(terminal, orders, b"b")
        terminal.wait_for_match(r"% +new .* second_kind")
        terminal.wait_for_match(r"0\.0% +-(9\d|100)\.\d% .* first_kind")


def test_the_window_moves_on_and_the_timeline_goes_back(orders):
    with watching(orders, "--window", "1", size=(100, 24)) as terminal:
        orders.write(b"a")
        terminal.wait_for("last 1 s", "first_kind")
        terminal.wait_for("No samples were taken in the last 1 s")
        orders.write(b"b")
        assert "first_kind" not in terminal.wait_for("second_kind")
        for _ in range(100):
            shown = re.search(r"only .* s to .* s|$", terminal.text())[0]
            terminal.press("[")
            screen = terminal.wait(
                lambda text, shown=shown: (found := re.search(r"only .* s to .* s", text))
                and found[0] != shown and text, "an earlier step")
            if "first_kind" in screen or "only 0.0 s" in screen:
                break
        assert "second_kind" not in terminal.wait_for("first_kind", " ago")
        terminal.press("Escape", "w", "w", "w", "w")
        screen = terminal.wait_for("The window is the last 60 s", "first_kind", "second_kind")
        assert re.search(r"  last [\d.]+ s  ", screen) and "  last 60 s" not in screen


def test_threads_and_processes(orders):
    with watching(orders) as terminal:
        orders.write(b"tbq")
        terminal.wait_for("exited")
        terminal.press("5")
        pid, tid = terminal.wait_for_match(r"(\d+) +(\d+) ▸ helper").groups()
        assert pid != tid
        terminal.wait_for_match(rf"{pid} +{pid} ▸ on_demand")
        terminal.press("P")
        terminal.wait_for_match(rf"100\.0% .* {pid} ▸ on_demand")
        terminal.press("P")
        terminal.type("/helper\rt")
        terminal.wait_for(f"only thread {tid} (helper)", "first_kind")
        terminal.wait_until_gone("second_kind")


def test_objects_details_and_unsampled_functions(orders):
    program = build("on_demand.c", "-pthread", "-Wl,--build-id=0x0123456789abcdef")
    with watching(orders, program=program, size=(160, 40)) as terminal:
        work(terminal, orders, b"a")
        terminal.press("4")
        terminal.wait_for_selected("on_demand")
        terminal.press("i")
        terminal.wait_for_match(rf"Build ID +0123456789abcdef\n(.*\n)* Debug data +{program}")
        terminal.press("Escape")
        terminal.wait_for_selected("on_demand")
        terminal.press("Enter")
        assert "never_called" not in terminal.wait_for("first_kind")
        terminal.press("u")
        assert terminal.wait_for("never_called").count("first_kind") == 1


def test_details_explain_missing_names_and_short_stacks(orders):
    program = build("on_demand.c", "-pthread", "-s")
    with watching(orders, "--max-stack", "2", program=program, size=(120, 40)) as terminal:
        work(terminal, orders, b"a")
        terminal.wait_for_selected("[on_demand+0x")
        terminal.press("i")
        terminal.wait_for("No symbol covers this code.", "Why ", "Remedy ",
                          "more frames than the limit", "Raise --max-stack")


def test_tab_shows_the_next_event(orders):
    with watching(orders, "-e", "page-faults:u", "-c", "100000") as terminal:
        terminal.wait_for("cpu-clock:u (1/2)")
        terminal.press("Tab")
        terminal.wait_for("page-faults:u (2/2)", "no samples of page-faults:u")
        terminal.press("Tab")
        terminal.wait_for("cpu-clock:u (1/2)")


def test_a_target_that_was_already_running(orders):
    with running(build("on_demand.c", "-pthread"), orders.name) as process, \
            tui_top("-d", "0.1", "-p", process.pid) as terminal:
        terminal.wait_for("  last ")
        orders.write(b"aq")
        terminal.wait_for("The target exited. The profile is kept.", "first_kind")
        terminal.quit()


def test_a_tiny_screen_still_says_that_the_command_exited(orders):
    with watching(orders, size=(20, 4)) as terminal:
        orders.write(b"aq")
        terminal.wait_for("Ended", "first_kind")
