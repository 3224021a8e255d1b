"""Holds Python's frames against py-spy's account of the same run."""

import signal
import subprocess
from collections import Counter

from support.product import Stacks
from support.runtimes import FOREVER, Recording, fetched, of_program, require_like_peer, started
from support.workloads import running


def test_the_top_functions_are_those_of_py_spy(python, tmp_path):
    with started(*python, "library", FOREVER) as process:
        command = (fetched("py-spy", "py-spy"), "record", "--rate", 300, "--format", "raw", "--output",
                   tmp_path / "spy", "--pid", process.pid)
        with running(*command, stdout=subprocess.PIPE) as spy:
            assert b"Sampling" in spy.stdout.readline()
            stacks = Recording(process.pid, 2).stacks
            spy.send_signal(signal.SIGINT)
            spy.communicate()
    theirs = Counter()
    for stack, count in Stacks.parse((tmp_path / "spy").read_text()).items():
        theirs[stack[-1].partition(" (")[0]] += count
    require_like_peer(of_program(stacks), theirs, name=lambda frame: frame.rpartition(".")[2])
