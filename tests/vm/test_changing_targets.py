"""CPUs and processes that join a target after sampling has begun, or leave it."""

import signal

import pytest

from support.guest import AS_NOBODY
from support.product import PLAIN_TUI_TOP
from support.workloads import build

CPU_SWITCH = "/sys/devices/system/cpu/cpu1/online"


def watch(guest, *target):
    viewer = guest.start(PLAIN_TUI_TOP, "--stdio", "-d", 0.5, "-F", 100, "-K", *target)
    viewer.wait_for_output("samples")
    return viewer


@pytest.mark.parametrize("whole_box", [True, False], ids=["whole-box", "pid"])
@pytest.mark.parametrize("starts_offline", [True, False], ids=["new", "back"])
def test_a_cpu_that_comes_online_is_sampled(guest, whole_box, starts_offline):
    guest.later(guest.write, CPU_SWITCH, 1)
    guest.write(CPU_SWITCH, int(not starts_offline))
    waiting = guest.start("sh", "-c", f"""trap 'exec taskset -c 1 {build("split.c")} 600' USR1
        echo waiting; while :; do sleep 0.3; done""")
    waiting.wait_for_output("waiting")
    viewer = watch(guest, *(["-a"] if whole_box else ["-p", waiting.pid]))
    # As the kernel does by itself when samples take too long. New counters above it are refused.
    guest.sysctl(perf_event_max_sample_rate=90 if starts_offline else 1000)
    guest.shell(f"echo 0 >{CPU_SWITCH}; echo 1 >{CPU_SWITCH}")
    waiting.send(signal.SIGUSR1)
    seen = viewer.wait_for_output("three_quarters")
    assert ("has lowered its limit to 90 Hz" in seen.stderr) == starts_offline


def test_a_users_process_that_another_user_starts_is_found(guest):
    viewer = watch(guest, "-u", "nobody")
    guest.start(*AS_NOBODY, build("split.c"), 600)
    viewer.wait_for_output("three_quarters")


def test_a_command_that_gains_privileges_is_explained(guest):
    guest.sysctl(perf_event_paranoid=2)
    guest.shell("mkdir -p /tmp/setuid")
    guest.hide("/tmp/setuid")
    guest.shell("cp /bin/sleep /tmp/setuid; chmod u+s /tmp/setuid/sleep")
    viewer = guest.start(*AS_NOBODY, PLAIN_TUI_TOP, "--stdio", "--", "/tmp/setuid/sleep", 600)
    viewer.wait_for_output("changed its privileges")
