"""Runs the tests that use tui-top's threads hardest once more, under ThreadSanitizer.

It takes over fatal signals and cannot run under a preloaded library, so tests of those are left out.
"""

import os
import subprocess
import sys

import pytest

from support.product import PLAIN_BUILD, SOURCE

THREAD_BUILD = PLAIN_BUILD / "thread"
# By the threads that meet in them.
SELECTIONS = {
    "screen and engine": ("screen/test_live_screen.py", "header or cursor or zero or objects"),
    "browser and finder": ("screen/test_source_live.py", "by_keys or debuginfod"),
    "probes": ("live/probes/test_probe_screen.py", "hits_values or timing_pairs or symbols_alone"),
    "downloads": ("live/test_debuginfod.py", "real_server or retried"),
    "large snapshots": ("screen/test_tables.py", "large_profile or saving"),
    "objects that come and go": ("live/test_lifetimes.py", "farm or deleted"),
}


@pytest.mark.parametrize("threads", SELECTIONS)
def test_no_race(threads, tmp_path):
    if not (THREAD_BUILD / "tui-top").exists():
        pytest.skip(f"{THREAD_BUILD} is not built: ./bootstrap check builds it")
    file, names = SELECTIONS[threads]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    result = subprocess.run([sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path}/run", file, "-k", names],
                            cwd=SOURCE / "tests", capture_output=True, text=True, check=False,
                            env=variables | {"TUI_TOP_BUILD": str(THREAD_BUILD), "RACE_REPORTS": f"{tmp_path}/race"})
    assert "".join(report.read_text() for report in tmp_path.glob("race.*")) == ""
    assert result.returncode == 0, result.stdout[-6000:]
