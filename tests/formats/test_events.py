"""Profiles with several events, and with periods that differ."""

import re

import pytest

from support.perf_events import SOFTWARE, USER, Stream
from support.product import run
from support.reports import cpu_seconds, folded, report, rows
from support.terminal import tui_top


@pytest.fixture(scope="module")
def three_events():
    """The first has no samples. three_quarters runs 2 instructions a cycle, and one_quarter 0.5."""
    stream = Stream()
    stream.event("branch-misses", config=5)
    cycles, instructions = stream.event("cycles:P"), stream.event("instructions:u", config=1)
    for function, event, count, period in (("three_quarters", cycles, 10, 3000), ("one_quarter", cycles, 30, 333),
                                           ("three_quarters", instructions, 20, 3000),
                                           ("one_quarter", instructions, 15, 333)):
        for _ in range(count):
            stream.sample(stream.inside(function), (USER, stream.inside(function)), event=event, period=period)
    return stream.finish()


def leaves(content, *args):
    lines = folded(content, "--no-inline", *args).splitlines()
    return {leaf: int(count) for leaf, count in (line.split(";")[-1].split() for line in lines)}


def events_of(content, *args):
    return re.findall(r"^# \d+ samples of (.*?), ", report(content, *args)[0].decode(), re.MULTILINE)


def test_the_default_event_has_samples_and_its_folded_counts_follow_the_weights(three_events):
    assert events_of(three_events) == ["cycles:P", "branch-misses", "instructions:u"]
    assert leaves(three_events) == {"three_quarters": 30, "one_quarter": 10}


def test_an_event_is_picked_by_its_name_with_or_without_modifiers(three_events):
    assert events_of(three_events, "-e", "instructions,cycles:P") == ["instructions:u", "cycles:P"]
    assert leaves(three_events, "-e", "instructions") == {"three_quarters": 32, "one_quarter": 3}
    saved, notes = report(three_events, "-e", "instructions", "-o", "-")
    assert events_of(saved) == ["instructions:u"] and "one event" not in notes
    message = report(three_events, "-e", "cyc", status=1)[1]
    assert "no event 'cyc'" in message and "Its events are: branch-misses, cycles:P, instructions:u" in message


def test_the_baseline_gives_the_event_of_the_same_name(three_events, tmp_path):
    (tmp_path / "before").write_bytes(three_events)
    text = report(three_events, "-e", "instructions", "--baseline", tmp_path / "before")[0].decode()
    assert "# Baseline: 35 samples of instructions:u" in text


def test_two_events_side_by_side_give_instructions_per_cycle(three_events):
    flags = ("--side-by-side", "--no-children", "-s", "symbol")
    assert rows(three_events, "-e", "cycles,instructions", *flags) == [
        "75.02%|92.31%|2.00|[.] three_quarters", "24.98%|7.69%|0.50|[.] one_quarter"]
    assert rows(three_events, "-e", "instructions,cycles", *flags)[0] == "92.31%|75.02%|2.00|[.] three_quarters"


def test_top_pairs_cycles_with_instructions_and_a_key_parts_them(three_events, tmp_path):
    (tmp_path / "p.data").write_bytes(three_events)
    with tui_top("report", "p.data", cwd=tmp_path, size=(100, 24)) as terminal:
        terminal.wait_for_match(r"75\.0%.* 92\.3% +2\.00 .*three_quarters")
        terminal.press("y")
        terminal.wait_for(" IPC ", "-e cycles:P -e instructions:u --side-by-side")
        terminal.press("|")
        terminal.wait_until_gone(" IPC ")
        terminal.quit()


def test_a_recordings_cpus_busy_comes_only_from_a_clock_and_leaves_out_idle_cpus(three_events):
    assert "CPUs busy" not in report(three_events)[0].decode()
    stream = Stream()
    stream.event("cpu-clock", kind=SOFTWARE)
    for number in range(4000):
        stream.sample(stream.inside("main"), period=250_000, **({"pid": 0, "tid": 0} if number % 4 else {}))
    assert cpu_seconds(report(stream.finish())[0].decode()) == pytest.approx(0.25, abs=0.011)


@pytest.mark.parametrize("thread, event, is_stated", [
    ("dd 7", "cpu-clock", True), ("swapper 0", "cpu-clock", False), ("dd 7", "cpu-clock:u", False)])
def test_text_whose_samples_are_not_the_busy_time_has_no_cpus_busy_even_in_a_sum(tmp_path, thread, event, is_stated):
    path = tmp_path / "script.txt"
    path.write_text("".join(f"{thread} [000] {second}.000000: 1000000 {event}:\n\t1200 main (/bin/dd)\n\n"
                            for second in (1, 2)))
    assert [("CPUs busy" in run("report", *paths).stdout) for paths in ([path], [path, path])] == [is_stated] * 2
