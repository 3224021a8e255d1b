"""A saved file is whole or absent, and private."""

import os
import resource
import signal
import stat
import subprocess

import pytest

from support.product import run
from support.workloads import running

STACKS = "".join(f"app;f{number:04} 1\n" for number in range(2000))


def save(path, **options):
    return run("report", "-", "--format", "folded", "-o", path, input=STACKS, **options)


def test_a_file_is_replaced_and_only_its_owner_may_read_it(tmp_path):
    path = tmp_path / ("long" * 63)
    path.write_text("older")
    path.chmod(0o666)
    save(path, umask=0)
    assert path.read_text() == STACKS
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert [other.read_text() for other in tmp_path.iterdir() if other != path] == ["older"]


def test_a_write_that_fails_half_way_leaves_the_older_file(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    path = tmp_path / "out"
    path.write_text("older")
    assert f"cannot write {path}" in save(path, status=1, preexec_fn=limit_file_size).stderr
    assert path.read_text() == "older"
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").write_text("older")
    (tmp_path / "link").symlink_to("real")
    save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == STACKS


def test_a_fifo_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with running("cat", tmp_path / "fifo", stdout=subprocess.PIPE, text=True) as reader:
        save(tmp_path / "fifo")
        assert reader.stdout.read() == STACKS
    assert (tmp_path / "fifo").is_fifo()


def test_a_fifo_whose_reader_leaves_is_a_failure(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    more_than_a_pipe_holds = "".join(f"app;f{number} 1\n" for number in range(20000))
    with running("head", "-c", 1, tmp_path / "fifo", stdout=subprocess.DEVNULL):
        result = run("report", "-", "--format", "folded", "-o", tmp_path / "fifo",
                     input=more_than_a_pipe_holds, status=1)
    assert "Broken pipe" in result.stderr


def test_a_name_for_stdout_appends_as_stdout_does(tmp_path):
    with open(tmp_path / "log", "a", encoding="ascii") as log:
        print("older", file=log, flush=True)
        save("/proc/self/fd/1", capture_output=False, stdout=log)
    assert (tmp_path / "log").read_text() == "older\n" + STACKS


@pytest.mark.parametrize("name, cause", [
    (".", "Is a directory"), ("missing/out", "No such file"), ("missing/", "No such file"),
    ("/dev/full", "No space left"),
])
def test_an_output_that_cannot_be_written_says_why(name, cause, tmp_path):
    assert cause in save(name, status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_pprof_is_not_poured_onto_a_terminal():
    ours, theirs = os.openpty()
    result = run("report", "-", "-o", "-", input=STACKS, status=1, capture_output=False,
                 stdout=theirs, stderr=subprocess.PIPE)
    os.close(ours)
    os.close(theirs)
    assert "--format folded" in result.stderr
