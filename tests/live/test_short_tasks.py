"""Tasks that end within one sampling period, and samples held against the CPU time that was counted."""

import os
import re
import subprocess

import pytest

from support.product import ROOMY_RINGS, record, run
from support.reports import cpu_seconds, unsampled_percent
from support.terminal import tui_top
from support.waiting import per_task
from support.workloads import build, running

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
TASKS = 1500


def program():
    return build("short_tasks.c", "-pthread")


def require_equal_shares(stacks):
    short, long = (stacks.through(function).total() for function in ("in_short_task", "in_long_task"))
    assert long > 300 and 0.8 < short / long < 1.25, stacks.show()
    assert {stack[0] for stack in stacks} == {"short_tasks"}, "the filter let a stranger through"


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_a_commands_short_tasks_get_their_share(kind):
    require_equal_shares(record("--", program(), kind, TASKS))


def test_a_running_processs_short_tasks_get_their_share():
    with running(program(), "processes", TASKS, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                 bufsize=0) as target:
        assert target.stdout.readline() == b"started\n"
        trigger = f"echo >/proc/{os.getpid()}/fd/{target.stdin.fileno()}; read -r finished"
        require_equal_shares(record("-p", target.pid, "--", "sh", "-c", trigger, stdin=target.stdout))


def test_without_the_filter_the_gap_is_stated_and_saved_and_cpus_busy_is_still_true(tmp_path):
    profile = tmp_path / "gap.pb.gz"
    result = run("record", "-o", profile, *ROOMY_RINGS, "--", program(), "threads", TASKS, prefix=per_task())
    noted = re.search(r"(\d+)% of the CPU time was not sampled: tasks that end before their first sample",
                      result.stderr)
    assert noted and 35 < int(noted[1]) < 80, result.stderr
    text = run("report", profile).stdout
    assert unsampled_percent(text) == int(noted[1])
    assert cpu_seconds(text) == pytest.approx(float(result.stdout.split()[1]), rel=0.2)
    with tui_top("report", profile, size=(120, 24)) as terminal:
        terminal.wait_for(f"{noted[1]}% not sampled")
        terminal.quit()


def test_the_screen_says_why_while_it_runs():
    with tui_top("-d", 0.1, "--", program(), "threads", 10**6, prefix=per_task(), size=(160, 24)) as terminal:
        terminal.wait_for("% not sampled", "some CPU time is not sampled")
        terminal.quit()


def test_time_in_the_kernel_is_not_sampled_by_an_event_for_user_code():
    result = run("--stdio", "-e", "cpu-clock:u", *ROOMY_RINGS, "--",
                 "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=20000", "status=none")
    assert unsampled_percent(result.stdout) > 80 and "cpu-clock:u leaves out the kernel" in result.stderr


def test_cpus_busy_is_measured_with_an_event_that_is_no_clock():
    text = run("--stdio", "-e", "page-faults", "--", build("split.c"), 0.5).stdout
    assert cpu_seconds(text) == pytest.approx(0.5, rel=0.2) and unsampled_percent(text) == 0
