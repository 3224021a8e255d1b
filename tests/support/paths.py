"""Reads what `probe --path` prints, and says what it should for workloads/probes/probe_paths.c."""

import re
from collections import namedtuple

from support.probes import HIT
from support.workloads import source_of

# `steps` are "handle:4" and "check_mode() = -22", indented by two for each level.
CallPath = namedtuple("CallPath", "values steps origin is_whole")


def paths(output):
    found = []
    for block in re.split(r"^(?=\S)", output, flags=re.MULTILINE)[1:]:
        heading, *lines = block.splitlines()
        origin = re.search(r"^  origin: (.*)", block, re.MULTILINE)
        steps = [re.match(r"  ( *(?:\S+:\d+|.*))", line)[1] for line in lines
                 if not line.startswith(("  origin:", "  incomplete:"))]
        found.append(CallPath(HIT.fullmatch(heading)[5].strip(), steps, origin and origin[1],
                              "  incomplete:" not in block))
    return found


def line_of(function, mark, source="probe_paths.c"):
    """FUNCTION:N for the line that ends in the comment /* mark */."""
    lines = source_of(source).read_text().splitlines()
    start = next(n for n, line in enumerate(lines) if re.match(rf"\w.* {function}\(", line))
    return f"{function}:{next(n for n, line in enumerate(lines[start:]) if line.endswith(f'/* {mark} */'))}"


def require_origins_of_failures(found):
    """Each is the line that has the constant or, where that has no code of its own, its test."""
    expected = [(-7, "handle", "long"), (-22, "check_mode", "raw"), (-16, "ask_device", "busy"),
                (-28, "handle", "unlucky")]
    assert [path.values for path in found] == [f"retval={number}" for number, _, _ in expected]
    for path, (_, function, mark) in zip(found, expected):
        assert path.origin in (line_of(function, mark), line_of(function, f"{mark} test")), path
        assert path.origin in [step.strip() for step in path.steps], path
        others = [line_of(*other[1:]) for other in expected if other[2] != mark]
        assert not set(others) & {step.strip() for step in path.steps}, path
