"""Waiting and wall time on the screen."""

import os
import re

import pytest

from support.product import TUI_TOP, run
from support.terminal import Terminal, tui_top
from support.waiting import per_task, scene
from support.workloads import build

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="samples at a switch need root")
SIZE = (110, 30)
TIME = r"[\d.]+ m?s"


def watching(process, *args):
    return Terminal(*per_task(), TUI_TOP, "-p", process.pid, *args, size=SIZE)


def test_from_an_empty_cpu_screen_to_threads_that_were_stuck_all_along():
    with scene("asleep") as process, watching(process) as screen:
        screen.wait_for("press W to see where it waits", "W mostly waiting")
        screen.press("W")
        screen.wait_for_match(rf"{TIME} +1 +{TIME} .*spawn → vfork → kernel_clone +uninterruptible$")
        text = screen.wait_for("flush_all → pthread_mutex_lock", "of 7 threads waiting", "5 idle threads hidden")
        assert "wait_for_work" not in text
        screen.press("X")
        screen.wait_for("wait_for_work → pthread_cond_wait", "read_request → read")
        screen.press("X", "5")
        screen.wait_for_match(rf"{TIME} .* hung .*uninterruptible$")
        screen.wait_for_match(rf"{TIME} .* pool .*idle$")
        screen.press("W")
        screen.wait_for("wall time")
        screen.press("y")
        screen.wait_for(f"tui-top -p {process.pid} -e wall")
        screen.press("W")
        screen.wait_for("CPUs busy")
        screen.quit()


def test_a_chain_of_waits_is_followed_from_waker_to_waker():
    with scene("contended") as process, watching(process, "-e", "off-cpu") as screen:
        screen.wait_for("update → pthread_mutex_lock", "8 idle threads hidden")
        screen.press("B", "/")
        screen.type("pthread_mutex_lock\r")
        screen.wait_for("go to waker")
        screen.select("update → pthread_mutex_lock")
        screen.press("Enter")
        screen.wait_for_match(r"woken by flusher: flush_all → pthread_mutex_unlock")
        screen.press("Escape")
        screen.wait_for("nap → usleep")
        screen.select("woken by flusher")
        screen.press("B")
        screen.wait_for_match(r"only thread \d+ \(flusher\)")
        assert "write_out → usleep" in screen.wait_until_gone("update → pthread_mutex_lock")
        screen.quit()


def test_every_view_works_on_a_saved_profile_of_waits(tmp_path):
    saved = tmp_path / "waits.pb.gz"
    run("record", "--off-cpu", "-o", saved, "--", build("waiting.c"), "mixed", 0.5, prefix=per_task())
    with tui_top("report", saved, "--baseline", saved, size=SIZE) as screen:
        screen.wait_for("CPUs busy")
        screen.press("W")
        screen.wait_for("doze → usleep", "(+0.0%)", "Longest")
        screen.select("doze → usleep")
        screen.press("a")
        screen.wait_for_match(r"\d%.*SLEEPER\(doze, 40000\)")
        screen.press("Escape")
        screen.wait_for("doze → usleep")
        screen.press("2", "H")
        screen.wait_for("mixed", "Time")
        screen.press("3")
        screen.wait_for_match(rf"100\.0% .*{TIME}")
        screen.press("4")
        screen.wait_for_match(rf"\d\d\.\d% .*{TIME} +\d+ +{TIME}.* waiting ")
        assert not re.search(r"100\.0%.*not recorded", screen.text())
        screen.press("1", "K")
        screen.wait_for("no kernel", "→")
        # The run may have ended some slices after its command did, but the first slice has waits.
        screen.press(*"[" * 100)
        screen.wait_for_match(r"only 0\.0 s to(?s:.*)\d%")
        screen.quit()
