"""Code that /proc and the records do not show as a plain mapping of its file."""

import subprocess
from pathlib import Path

import pytest

from support.objects import FAST, frames_of, need_root, place
from support.probes import WITH_TRACEFS, hits
from support.product import Stacks, record, run, wait_until
from support.workloads import build, need, running

CHAIN = ("main", "outer", "hot")


def record_until(pid, enough):
    """Attaches again and again, as a loaded machine may give the process little time in one run."""
    stacks = Stacks()
    wait_until(lambda: stacks.update(record(*FAST, "-p", pid, "--duration", 0.3)) or stacks.total() > enough,
               "enough samples")
    return stacks


def attach_after_move(how, *flags):
    with running(build("moved_text.c", *flags), 60, how, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return record_until(process.pid, 60)


@pytest.mark.parametrize("how", ["part", "all", "memfd"])
def test_text_that_moves_during_the_run(how):
    record(*FAST, "--", build("moved_text.c"), 0.2, how).require_chain(*CHAIN)


@pytest.mark.parametrize("how, flags", [
    ("part", ()), ("all", ()), ("memfd", ("-no-pie",)), ("all", ("-fuse-ld=lld",)),
    ("all", ("-Wl,-z,noseparate-code",))])
def test_text_that_moved_before_the_run(how, flags):
    attach_after_move(how, *flags).require_chain(*CHAIN)


def test_other_code_in_its_place_does_not_get_its_name():
    frames = frames_of(attach_after_move("other"))
    assert "hot" not in frames and any(frame.startswith("[jit-") for frame in frames), frames


def test_moved_text_in_a_recording(tmp_path):
    subprocess.run([need("perf"), "record", "-N", "-q", "-F", "999", "-e", "cpu-clock", "--call-graph", "dwarf",
                    build("moved_text.c"), "0.2", "all"], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    folded = run("report", tmp_path / "perf.data", "--format", "folded", "-o", "-").stdout
    Stacks.parse(folded).require_chain(*CHAIN)


def test_a_process_whose_first_thread_is_gone(tmp_path):
    """Its file is deleted too, so that only /proc leads to it."""
    need_root()
    program = place(build("leaderless.c"), tmp_path / "leaderless")
    with running(program) as process:
        status = Path(f"/proc/{process.pid}/status")
        wait_until(lambda: "zombie" in status.read_text(encoding="ascii"), "the first thread's exit")
        program.unlink()
        record_until(process.pid, 60).require_chain("worker", "hot")
        assert str(program) in run("doctor", "-p", process.pid).stdout
        trace = ("probe", "-p", process.pid, "--trace", "hot", "--duration", 0.3)
        wait_until(lambda: hits(run(*trace, prefix=WITH_TRACEFS).stdout), "a hit", timeout=30)
