"""Debug data that describes code which is gone, or that leaves out what tells functions apart."""

import re

import pytest

from support.objects import FAST
from support.probes import marked_line
from support.product import Stacks, run
from support.workloads import build

GC = ("-ffunction-sections", "-Wl,--gc-sections", "-fPIE", "-pie")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ("-fno-toplevel-reorder",)), ("gcc", ("-fno-toplevel-reorder", "-gdwarf-4", "-fuse-ld=mold")),
    ("clang", ("-fuse-ld=lld",))], ids=["bfd", "mold", "lld"])
def test_discarded_code_gives_live_code_neither_lines_nor_frames(tmp_path, compiler, flags):
    program = build("discarded.c", *GC, "-fno-asynchronous-unwind-tables", *flags, compiler=compiler)
    profile = tmp_path / "profile.pb.gz"
    run("record", *FAST, "-o", profile, "--", program, 0.2)
    stacks = Stacks.parse(run("report", profile, "--format", "folded", "-o", "-").stdout)
    stacks.require_chain("main", "outer", "hot")
    assert not stacks.through("only_in_unused_[i]"), stacks.show()
    table = run("report", profile, "--stdio", "--percent-limit", 0, "-s", "symbol,srcline").stdout
    lines = {int(line) for line in re.findall(r"\] (?:hot|outer) +\S*discarded\.c:(\d+)", table)}
    hot_line, call_line = (int(marked_line("discarded.c", mark).split(":")[1]) for mark in ("hot line", "call line"))
    assert {hot_line, call_line} <= lines and min(lines - {0}) >= hot_line - 2, table


def test_inlined_methods_of_one_name_are_two_rows_with_g1():
    program = build("same_names.cc", "-g1", compiler="clang++")
    table = run("--stdio", "--no-children", *FAST, "--", program, 0.3).stdout
    rows = re.findall(r"\[\.\] (run.*)", table)
    assert len(rows) == len(set(rows)) == 2, table
