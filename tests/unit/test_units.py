"""Runs each file of cmocka tests."""

import subprocess
from pathlib import Path

import pytest

from support.product import BUILD, environment


@pytest.mark.parametrize("name", sorted(p.stem for p in Path(__file__).parent.glob("test_*.c")))
def test_unit(name, tmp_path):
    subprocess.run([BUILD / "unit-tests", name], cwd=tmp_path, env=environment(), check=True)
