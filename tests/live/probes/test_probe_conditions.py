"""Conditions, whole calls and summaries, on the command line."""

import re

import pytest

from support.probes import WITH_TRACEFS, hits, needs_uprobes
from support.product import run
from support.workloads import build

pytestmark = needs_uprobes

# What "mixture" submits: len, mode, name and the result.
MIXTURE = [(5000 + i if i < 10 else 100, 2 if i % 20 == 19 else 1, "a.txt" if i % 4 else "b.log",
            -7 if i < 10 else -22 if i % 20 == 19 else 0) for i in range(100)] + [(1, 1, None, 0)]
CONDITIONS = {
    "len > 4096": lambda size, mode, name, result: size > 4096,
    "4096 >= len": lambda size, mode, name, result: size <= 4096,
    "len > -1 && len < 0x100000000": lambda *_: True,
    'name ~ "*.log"': lambda size, mode, name, result: name == "b.log",
    'name ~ "?.t[a-x]t"': lambda size, mode, name, result: name == "a.txt",
    'name != "a.txt"': lambda size, mode, name, result: name == "b.log",
    "name == NULL": lambda size, mode, name, result: name is None,
    "mode == MODE_RAW": lambda size, mode, name, result: mode == 2,
    "!(mode & MODE_FAST) || len == 5003": lambda size, mode, name, result: mode == 2 or size == 5003,
    "len > mode && $pid == $tid": lambda size, mode, name, result: size > mode,
    '$comm == "other"': lambda *_: False,
}
CALL_CONDITIONS = {
    "$retval < 0": lambda size, mode, name, result: result < 0,
    '$retval == -E2BIG && name ~ "b*"': lambda size, mode, name, result: result == -7 and name == "b.log",
    "$duration > 100s": lambda *_: False,
}


def probe(*args, **options):
    return run("probe", *args, prefix=WITH_TRACEFS, **options)


@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_just_the_hits_that_pass_are_printed(level):
    probes = [("submit", *item) for item in CONDITIONS.items()]
    probes += [("submit%call", *item) for item in (CONDITIONS | CALL_CONDITIONS).items()]
    flags = [f"--trace=p{i}={point} len if {text}" for i, (point, text, _) in enumerate(probes)]
    found = hits(probe(*flags, "--", build("probe_paths.c", level), "mixture").stdout)
    for i, (point, text, passes) in enumerate(probes):
        assert [hit for hit in found if hit.startswith(f"p{i} ")] == \
            [f"p{i} len={call[0]}" for call in MIXTURE if passes(*call)], f"{point} if {text}"


@pytest.mark.parametrize("condition, column, status, words", [
    ("lne > 3", 1, 1, "Did you mean len?"),
    ("len > 3 && size", 12, 1, "In scope here: len, mode, name"),
    ("mode == MODE_RAWW", 9, 1, "MODE_FAST, MODE_RAW, MODE_SLOW"),
    ("len >", 6, 2, "a value is missing"),
    ("len = 3", 5, 2, "The operators: =="),
    ("$retval < 0", 1, 1, "%return"),
])
def test_a_bad_condition_is_refused_with_its_place(condition, column, status, words):
    result = probe("--trace", f"submit if {condition}", "--", build("probe_paths.c"), status=status)
    assert words in result.stderr
    assert f"  if {condition}\n    {' ' * column}^\n" in result.stderr


def test_a_summary_has_the_slowest_calls_with_their_values_and_stacks():
    summary = probe("--summary", "--trace", "submit%call len name:string $retval if len < 100", "--",
                    build("probe_paths.c"), "mixture", "slow").stdout
    assert summary.startswith("# submit__call: 3 hits\nlen: 3 different values, from 1 to 78\n")
    assert re.search(r'^ +2  name="slow.db"$', summary, re.MULTILINE)
    assert re.search(r"^duration: total \S+ m?s, mean .*, p50 .*, p99 .*, max \S+ m?s$", summary, re.MULTILINE)
    assert sum(int(count) for count in re.findall(r" - +\S+ \w+ +(\d+)", summary)) == 3
    slow = re.findall(r'^  \S+ m?s probe_paths \d+: len=(7\d) name="slow.db" retval=0\n'
                      r"    submit\n    send_slowly\n    main\n", summary, re.MULTILINE)
    assert sorted(slow) == ["77", "78"]


def test_each_hit_has_its_own_stack():
    output = probe("-g", "--trace", "submit%call len $duration if mode == MODE_SLOW && $duration >= 30ms",
                   "--trace", "handle req->len if req->len == 5001", "--",
                   build("probe_paths.c"), "mixture", "slow").stdout
    found = re.findall(r"len=(\d+).*\n    (\w+)\n    (\w+)\n    (\w+)\n", output)
    assert found == [("5001", "handle", "submit", "send_mixture"), ("77", "submit", "send_slowly", "main"),
                     ("78", "submit", "send_slowly", "main")]
