"""The seeds of fuzz_runtimes lead all the way to a name, so that fuzzing starts deep in each reader."""

import subprocess

import pytest

from fuzz.seeds.runtimes import hotspot, python, v8
from support.product import PLAIN_BUILD, environment
from support.workloads import need


@pytest.mark.parametrize("seed, frames", [
    (python(10), ["A.work a.py:8"]),
    (python(12), ["work a.py:8"]),
    (hotspot(), ["a.A.work a/A.java:8", "a.A.work a/A.java:7"]),
    (v8(), ["work /a b.js:2", "work /a b.js:1"]),
], ids=["3.10", "3.12", "hotspot", "v8"])
def test_a_seed_is_named(seed, frames, tmp_path):
    (tmp_path / "seed").write_bytes(seed)
    printed = subprocess.run([need(str(PLAIN_BUILD / "fuzz" / "fuzz_runtimes")), tmp_path / "seed"], check=True,
                             env=environment(FUZZ_PRINT_FRAMES=1), capture_output=True, text=True).stdout
    assert printed.splitlines()[:len(frames)] == frames
