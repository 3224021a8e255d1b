"""Hardware events on a kernel's own PMU driver. The PMU behind it is QEMU's."""

import re

import pytest

from support.reports import cpu_seconds, unsampled_percent

PLAIN = ("--stdio", "--no-inline", "--no-children", "--call-graph", "none", "-s", "symbol")
MORE_THAN_THE_COUNTERS = 14


def test_cpus_busy_is_the_kernels_count_and_folded_counts_follow_the_cycles(guest):
    """A new counter starts with the shortest period, so counts would overstate the program's start."""
    profile = guest.shared / "uneven.pb.gz"
    guest.tui_top("record", "-o", profile, "--no-inline", "-F", 100, "--", guest.build("split.c"), 1, prefix=(
        guest.build("per_task_only.c"),))
    text = guest.tui_top("report", profile, "--stdio", "-s", "symbol").stdout
    assert cpu_seconds(text) == pytest.approx(1, rel=0.3) and "Multiplexed" not in text
    stacks = guest.fold(profile)
    assert f"# {stacks.total()} samples of cycles" in text
    in_table = float(re.search(r"([\d.]+)% +[\d.]+% +\[\.\] common$", text, re.MULTILINE)[1])
    assert stacks.through("common").total() == pytest.approx(in_table / 100 * stacks.total(), abs=1.1)


@pytest.mark.parametrize("target", [(), ("-a",)], ids=["command", "whole-box"])
def test_every_member_of_a_group_takes_samples(guest, target):
    text = guest.tui_top(*PLAIN, *target, "-c", 10_000_000, "-e", "{cycles,cpu_cycles}",
                         "--", guest.build("split.c"), 1).stdout
    assert text.count("[.] three_quarters") == 2, text


def test_multiplexing_is_stated_and_leaves_cpus_busy_true(guest):
    events = ",".join(f"cycles/name=copy{number}/" for number in range(MORE_THAN_THE_COUNTERS))
    result = guest.tui_top(*PLAIN, "-E", 1, "-c", 20_000_000, "-e", events, "--", guest.build("split.c"), 1)
    shares = re.findall(r"^# Multiplexed: counted for (\d+)% of the time$", result.stdout, re.MULTILINE)
    assert len(shares) == MORE_THAN_THE_COUNTERS and 30 < sum(map(int, shares)) / len(shares) < 70, result.stdout
    assert "events are multiplexed" in result.stderr and cpu_seconds(result.stdout) == pytest.approx(1, rel=0.3)


def test_what_list_offers_can_be_sampled_by_name_and_by_terms(guest):
    listed = dict(line.split() for line in guest.tui_top("list").stdout.splitlines())
    assert listed["cycles"] == "hardware" and "cache-misses" not in listed
    named, = (name for name in listed if name.endswith("/cpu_cycles/"))
    events = [named, named.replace("cpu_cycles", "event=0x11") + "u", "cpu_cycles:u", "cycles:P"]
    text = guest.tui_top(*PLAIN, "-F", 200, "-e", ",".join(events), "--", guest.build("split.c"), 1).stdout
    assert re.findall(r"^# [1-9]\d* samples of (.*?), ", text, re.MULTILINE) == events
    assert text.count("[.] three_quarters") == len(events), text
    refused = guest.tui_top(*PLAIN, "-e", "cache-misses", "--", "true", status=1)
    assert "this processor does not have that event" in refused.stderr


def test_a_group_of_cycles_and_instructions_gives_their_ratio(guest_without_pauth):
    """This guest's clock gives each instruction four cycles."""
    guest = guest_without_pauth
    text = guest.tui_top(*PLAIN, "-e", "{cycles,instructions}", "--side-by-side",
                         "--", guest.build("split.c"), 1).stdout
    ratio = re.search(r"^ +[\d.]+% +[\d.]+% +([\d.]+) +\[\.\] three_quarters$", text, re.MULTILINE)
    assert ratio and float(ratio[1]) == pytest.approx(0.25, rel=0.2), text


def test_short_tasks_get_their_share_of_the_cycles_or_the_gap_is_stated(guest_without_pauth):
    """On this slow machine each short task overshoots its time by a tenth."""
    guest = guest_without_pauth
    command = ("--", guest.build("short_tasks.c", "-pthread"), "threads")
    stacks = guest.record("--no-inline", "--call-graph", "fp", *command, 1000)
    short, long = (stacks.through(function).total() for function in ("in_short_task", "in_long_task"))
    assert long > 100 and 0.8 < short / long < 1.4 and "not sampled" not in stacks.notes, stacks.show()
    per_task = guest.tui_top(*PLAIN, "-c", 5_000_000, *command, 400, prefix=(guest.build("per_task_only.c"),))
    assert unsampled_percent(per_task.stdout) > 35, per_task.stdout
