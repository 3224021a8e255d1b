"""Schedules the tests, counts a skip as a failure in CI, and ends the run with one line of totals."""

import os
import signal

import pytest

pytest.register_assert_rewrite("support")

GUEST_FOLDERS = ("vm", "arm")

# A shell starts a background job with these ignored, and the programs under test would inherit that.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A guest's tests share one boot, so they go to one worker; and first, as they take long.
    One that needs a fresh boot is named test_first_*."""
    items.sort(key=lambda item: (item.path.parent.name not in GUEST_FOLDERS,
                                 not item.name.startswith("test_first_")))
    for item in items:
        if item.path.parent.name in GUEST_FOLDERS:
            item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error", "skipped"))
    reporter.write_line(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
