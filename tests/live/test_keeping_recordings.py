"""A recording survives a full disk, a vanished folder, a signal and a slip of the hand."""

import os
import re
import signal
import subprocess

import pytest

from support.product import TUI_TOP, Stacks, environment, run, wait_until
from support.reports import FORMAT_1, folded
from support.workloads import build, need, preloading, running


def rescued(result):
    with open(re.search(r"saved to (\S+) instead", result.stderr)[1], encoding="utf-8") as file:
        return Stacks.parse(file.read())


def test_it_is_saved_elsewhere_when_its_folder_goes(tmp_path):
    (tmp_path / "gone").mkdir()
    result = run("record", "-o", "gone/x.folded", "--", "sh", "-c", f"{build('split.c')} 0.1; rmdir gone",
                 cwd=tmp_path, env={"TMPDIR": tmp_path / "missing"}, status=1)
    assert "cannot write gone/x.folded" in result.stderr and f"saved to {tmp_path}/" in result.stderr
    assert rescued(result).through("three_quarters").total() > 20


def test_it_is_saved_elsewhere_when_the_disk_fills(tmp_path):
    (tmp_path / "small").mkdir()
    on_small_disk = (need("unshare"), "-m", "sh", "-c", 'mount -t tmpfs -o size=64k none small && exec "$@"', "sh")
    result = run("record", "-o", "small/x.folded",
                 "--", "sh", "-c", f"{build('split.c')} 0.1; cat /dev/zero >small/fill",
                 prefix=on_small_disk, cwd=tmp_path, env={"TMPDIR": tmp_path}, status=1)
    assert "cannot write small/x.folded: No space left" in result.stderr
    assert rescued(result).through("three_quarters").total() > 20


def test_a_failed_run_leaves_the_good_profile_as_old(tmp_path):
    (tmp_path / "tui-top.pb.gz").write_bytes(FORMAT_1.read_bytes())
    run("record", "--", "false", cwd=tmp_path, status=1)
    assert (tmp_path / "tui-top.pb.gz.old").read_bytes() == FORMAT_1.read_bytes()

    run("report", "tui-top.pb.gz.old", "--comms", "shop", "-o", "tui-top.pb.gz", cwd=tmp_path)
    assert (tmp_path / "tui-top.pb.gz.old").read_bytes() == FORMAT_1.read_bytes(), "it was the input"
    assert folded((tmp_path / "tui-top.pb.gz").read_bytes()).count("\n") == 3


def test_perf_data_is_not_written_over_by_its_own_report(tmp_path):
    content = b"PERFILE2" + bytes(200)
    (tmp_path / "perf.data").write_bytes(content)
    (tmp_path / "link").symlink_to("perf.data")
    for args in ("perf.data", "-o", "perf.data"), ("-o", "link"), (FORMAT_1, "link", "-o", "./perf.data"):
        assert "cannot write over" in run("report", *args, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "perf.data").read_bytes() == content


@pytest.mark.parametrize("name", ["QUIT", "XCPU", "USR1"])
def test_a_signal_that_asks_it_to_end_saves(name, tmp_path):
    script = f"{build('split.c')} 0.1; touch ran; exec sleep 100"
    with running(TUI_TOP, "record", "-o", "x.folded", "--", "sh", "-c", script, cwd=tmp_path, env=environment(),
                 stderr=subprocess.DEVNULL) as recorder:
        wait_until((tmp_path / "ran").exists, "the workload")
        recorder.send_signal(getattr(signal, f"SIG{name}"))
        assert recorder.wait(60) == 0
    assert Stacks.parse((tmp_path / "x.folded").read_text()).through("three_quarters").total() > 20


def test_a_killed_save_leaves_the_older_file_and_nothing_else(tmp_path):
    (tmp_path / "x").write_text("older")
    run("report", FORMAT_1, "-o", tmp_path / "x", env=preloading("killed_in_fsync.c"), status=-signal.SIGKILL)
    assert os.listdir(tmp_path) == ["x"] and (tmp_path / "x").read_text() == "older"
