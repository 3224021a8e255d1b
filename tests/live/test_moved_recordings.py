"""Recordings of perf that are directories, or whose programs are no longer where they ran."""

import shutil
import socket
import subprocess

import pytest

from support.product import Stacks, run
from support.workloads import build, need


def perf_record(path, program, *flags):
    subprocess.run([need("perf"), "record", "-qN", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-F", "400", *flags,
                    "-o", path, program, "0.2"], check=True)


def stacks_of(path, *flags):
    return Stacks.of_run(run("report", path, "-o", "-", "--format", "folded", *flags))


@pytest.mark.parametrize("flags", [("--threads",), ("--threads=package", "-z")])
def test_a_directory_from_threads_has_all_its_samples_in_order(flags, tmp_path):
    perf_record(tmp_path / "perf.data", build("split.c"), *flags)
    listed = subprocess.run([need("perf"), "script", "-G", "-F", "tid"], cwd=tmp_path, check=True, capture_output=True)
    stacks = stacks_of(tmp_path / "perf.data")
    assert stacks.total() == len(listed.stdout.splitlines())
    stacks.require_chain("main", "common", "three_quarters")
    assert stacks_of(tmp_path / "perf.data" / "data") == stacks
    assert run("report", "-s", "host", cwd=tmp_path).stdout.endswith(f"{socket.gethostname()}\n")

    shutil.copy(tmp_path / "perf.data" / "data", tmp_path / "alone")
    assert "whole directory" in run("report", tmp_path / "alone", status=1).stderr


@pytest.mark.parametrize("build_id, new_name", [("sha1", "deep/down/renamed"), ("none", "deep/shop")])
def test_a_program_that_has_moved_is_reported_and_found(build_id, new_name, tmp_path):
    program = shutil.copy(build("split.c", f"-Wl,--build-id={build_id}"), tmp_path / "shop")
    perf_record(tmp_path / "perf.data", program)
    moved = tmp_path / "store" / new_name
    moved.parent.mkdir(parents=True)
    shutil.move(program, moved)
    if build_id != "none":
        shutil.copy(build("split.c", "-O1"), tmp_path / "store" / "shop")

    notes = stacks_of(tmp_path / "perf.data").notes
    assert f"cannot open {program}" in notes and "--debug-dir" in notes
    found = stacks_of(tmp_path / "perf.data", "--debug-dir", tmp_path / "store")
    found.require_chain("main", "common", "three_quarters")
    assert "has no names" not in found.notes
    assert ("by its name alone" in found.notes) == (build_id == "none")
