"""Corrupt and cyclic DWARF costs answers, never the run. CORRUPT_ROUNDS=N tries more damage."""

import os
import random
import re

import pytest

from support.probe_lines import build_lines, output_of
from support.product import record, run
from support.workloads import WORKLOADS, build

ROUNDS = int(os.environ.get("CORRUPT_ROUNDS", "8"))
C_QUESTIONS = [
    ("-L", "lines.c"), ("-F",), ("-V", "sums:7", "-V", "only_inlined", "-V", "main:3"),
    ("-D", "sums:7 packet->flags $vars sink other_calls", "-D", "splits%return $retval")]
TYPO = [("-D", "typo")]
CPP_QUESTIONS = [("-L", "lines_names.cc"), ("-F",), ("-V", "ns::Box::run", "-V", "main:6"),
                 ("-D", "ns::Box::run this->value sink", "-D", "ns::hidden $params")]


def sections(program):
    """The offset and size of each debug section that describes code."""
    table = output_of("readelf", "-SW", program)
    return [(int(offset, 16), int(size, 16)) for offset, size in re.findall(
        r"\.debug_(?!aranges)\w+ +PROGBITS +\w+ (\w+) (\w+)", table)]


def ask(program, questions, status=None):
    return [run("probe", "-x", program, *question, status=status, timeout=60, errors="replace").stdout
            for question in questions]


@pytest.mark.parametrize("make, questions", [
    (build_lines, C_QUESTIONS),
    (lambda: build_lines("-gdwarf-4", compiler="clang"), C_QUESTIONS),
    (lambda: build("lines_names.cc"), CPP_QUESTIONS)], ids=["gcc", "clang", "g++"])
def test_damaged_bytes(make, questions, tmp_path):
    whole, spans = make().read_bytes(), sections(make())
    assert all(ask(make(), questions, status=0)) and ask(make(), TYPO, status=1) == [""]
    for seed in range(ROUNDS):
        chance, damaged = random.Random(seed), bytearray(whole)
        for offset, size in chance.choices(spans, [size for _, size in spans], k=4 << seed % 4):
            damaged[offset + chance.randrange(size)] = chance.choice([0, 1, 255, chance.randrange(256)])
        (program := tmp_path / f"seed{seed}").write_bytes(damaged)
        ask(program, questions + TYPO)
        program.unlink()


@pytest.mark.parametrize("attribute", ["type", "abstract_origin", "sibling"])
def test_entries_that_refer_to_themselves(attribute, tmp_path):
    entry, lines, changed = None, [], 0
    for line in output_of("gcc", "-g", "-O2", "-dA", "-S", "-o", "-", WORKLOADS / "lines.c").splitlines():
        if found := re.search(r"\(DIE \((0x\w+)\) (\w+)", line):
            entry, tag = found.groups()
        elif line.endswith(f"# DW_AT_{attribute}") and tag not in ("DW_TAG_variable", "DW_TAG_formal_parameter"):
            line, changed = f"\t.long {entry}", changed + 1
        lines.append(line)
    assert changed > 5
    (tmp_path / "cyclic.s").write_text("\n".join(lines) + "\n")
    output_of("gcc", "-g", "-O2", "cyclic.s", WORKLOADS / "lines_other.c", cwd=tmp_path)
    ask(tmp_path / "a.out", C_QUESTIONS + TYPO)
    # The other unit is unharmed.
    assert "other_calls++" in run("probe", "-x", tmp_path / "a.out", "-L", "twin@lines_other.c").stdout


def test_a_profile_keeps_its_symbols_when_origins_are_cyclic(tmp_path):
    text = output_of("gcc", "-g", "-O2", "-dA", "-S", "-o", "-", WORKLOADS / "inlined.c")
    cyclic, count = re.subn(r"(\(DIE \((0x\w+)\) DW_TAG_inlined_subroutine\)\n\t\.long\t)\w+", r"\1\2", text)
    assert count >= 2
    (tmp_path / "cyclic.s").write_text(cyclic)
    output_of("gcc", "cyclic.s", cwd=tmp_path)
    stacks = record("-F", "2000", "--", tmp_path / "a.out", "0.15")
    assert stacks.share(lambda stack: "main" in stack and "outer" in stack) > 0.8
