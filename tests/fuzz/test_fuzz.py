"""Runs each fuzzer from its seeds: briefly and repeatably, or for FUZZ_SECONDS each."""

import os
import runpy
import subprocess
from pathlib import Path

import pytest

from support.product import PLAIN_BUILD, environment

HERE = Path(__file__).parent
SHORT_RUN = ["-seed=1", "-runs=20000", "-max_total_time=10"]


@pytest.mark.timeout(0)
@pytest.mark.parametrize("name", sorted(p.stem.removeprefix("fuzz_") for p in HERE.glob("fuzz_*.c")))
def test_fuzz(name, tmp_path):
    fuzzer = PLAIN_BUILD / "fuzz" / f"fuzz_{name}"
    if not fuzzer.exists():
        pytest.skip(f"{fuzzer} is not built: ./bootstrap check builds it")
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    if (seeds := HERE / f"seeds/{name}.py").exists():
        for number, seed in enumerate(runpy.run_path(str(seeds))["seeds"]()):
            (corpus / str(number)).write_bytes(seed)

    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else SHORT_RUN
    result = subprocess.run(
        [fuzzer, *length, "-timeout=60", f"-artifact_prefix={fuzzer}-", corpus], cwd=tmp_path,
        env=environment(), capture_output=True, text=True, errors="replace", check=False)
    assert result.returncode == 0, result.stderr[-6000:]
    print(name, result.stderr.splitlines()[-1])
