"""The stored format, and other tools' pprof."""

import gzip
import re
import subprocess

import pytest

from support.pprof import foreign_profile, message, parse
from support.product import CACHE, Stacks, environment, run
from support.reports import FORMAT_1, folded, refusal, report, rows
from support.workloads import GO_TOOLCHAINS, build, build_go, need

CPU = ["samples/count", "cpu/nanoseconds"]


def go_pprof(*args):
    command = [need(GO_TOOLCHAINS["debian"]), "tool", "pprof", *args]
    return subprocess.run(command, env=environment(GOCACHE=CACHE / "go-build"), check=True,
                          capture_output=True, text=True).stdout


def go_counts(path, sample_type):
    """Self and Total by function, as pprof adds them up."""
    top = go_pprof("-top", "-nodefraction=0", "-symbolize=none", f"-sample_index={sample_type}", path)
    found = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", top, re.M)
    return {name: (int(flat), int(total)) for flat, total, name in found}


def our_counts(path):
    stacks = Stacks.parse(re.sub(r"_\[[kij]\]", "", folded(path.read_bytes())))
    return {name: (stacks.where(lambda stack: stack[-1] == name).total(), stacks.through(name).total())
            for name in {name for stack in stacks for name in stack[1:]}}


@pytest.fixture(name="stored", params=["as checked in", "saved again"])
def fixture_stored(request):
    content = FORMAT_1.read_bytes()
    return content if request.param == "as checked in" else report(content, "-o", "-")[0]


def test_format_1_has_its_stacks_and_totals(stored):
    assert folded(stored).splitlines() == [
        "shop;main;[shop+0x1400] 6",
        "shop;main;do_syscall_64_[k];keccakf_round_[k] 20",
        "shop;main;shop::run;mix_[i] 40",
        "swapper;bpf_prog_filter_[k] 4",
        "wörker;[truncated];JS:*price_[j] 10",
        "wörker;main;helper 20",
    ]
    text = report(stored)[0].decode()
    assert "100 samples of cpu-clock, 3 lost, 1 throttled, 90.0% complete" in text
    assert "2.00 seconds, 0.50 CPUs busy" in text
    assert "5 samples of page-faults" in text


def test_format_1_has_its_threads_lines_and_times(stored):
    assert rows(stored, "--no-children", "-s", "pid,tid,cpu,cgroup,dso,symbol,srcline")[:5] == [
        "40.00%|100:shop|100:shop|0|/system.slice/shop|shop|[.] mix (inlined)|mix.h:6",
        "20.00%|100:shop|100:shop|1|/system.slice/shop|[sha3_generic]|[k] keccakf_round|??:0",
        "12.00%|100:wörker|101:wörker|1|/system.slice/shop|shop|[.] helper (one.c:30)|one.c:33",
        "10.00%|100:wörker|101:wörker|0|/system.slice/shop|[jit]|[.] JS:*price|??:0",
        "8.00%|100:wörker|101:wörker|1|/system.slice/shop|shop|[.] helper (two.c:40)|two.c:43",
    ]
    assert b"20 samples of cpu-clock, 0 lost" in report(stored, "--window", "0.5")[0]


def test_format_1_keeps_what_finds_the_binaries(stored):
    profile = parse(gzip.decompress(stored))
    strings, program = profile[6], parse(profile[3][0])
    assert strings[program[5][0]] == b"/opt/shop/bin/shop"
    assert strings[program[6][0]] == b"00112233445566778899aabbccddeeff00112233"
    assert {0x1124, 0xffffffff81000109} <= {a for place in profile[4] for a in parse(place)[3]}
    starts = {strings[f[3][0]]: f[1001] for f in map(parse, profile[5]) if f[3]}
    assert starts[b"_ZN4shop3runEi"] == [0x1100]
    assert b"copy-too-short" in strings
    assert profile[9] == [1_700_000_000 * 10**9]


def test_pprof_reads_our_labels():
    tags = go_pprof("-tags", "-sample_index=samples", FORMAT_1)
    assert re.search(r"30\.0 \(30\.00%\): wörker", tags)
    assert re.search(r"56\.0 \(56\.00%\): 0\n", tags), "CPU 0 is a label too"


def test_a_recording_survives_conversion_and_pprof_agrees(tmp_path):
    first, second, text = tmp_path / "a.pb.gz", tmp_path / "b.pb.gz", tmp_path / "a.folded"
    summary = run("record", "-F", 2000, "-o", first, "--", build("split.c"), 0.3).stderr
    run("report", first, "-o", text)
    run("report", text, "-o", second)
    assert folded(second.read_bytes()) == text.read_text()
    assert f" {Stacks.parse(text.read_text()).total()} samples," in summary
    assert go_counts(first, "samples") == our_counts(first) == go_counts(second, "samples")
    assert our_counts(first)["main"][1] > 100


@pytest.mark.parametrize("toolchain", GO_TOOLCHAINS)
def test_the_go_runtimes_profiles_open(toolchain, tmp_path):
    cpu, heap = tmp_path / "cpu", tmp_path / "heap"
    subprocess.run([build_go("go_self_profile.go", toolchain=toolchain), cpu, heap], check=True)
    assert our_counts(cpu) == go_counts(cpu, "samples")
    assert our_counts(cpu)["main.spin"][1] > 0
    assert "samples of cpu," in run("report", cpu).stdout
    hottest = rows(heap.read_bytes(), "--no-children", "-n")[0]
    assert hottest.endswith("|go_self_profile|[.] main.hoard")
    assert re.findall(r"samples of (\w+)", run("report", heap).stdout) == ["inuse_space", "alloc_space"]


def test_a_foreign_profile_with_inlining_labels_and_unnamed_code():
    content = foreign_profile(CPU, [([2, 1], [1, 750]), ([3, 1], [3, 250], ("thread name", "#1;\n"))])
    assert folded(content) == "\\x231:\\x0a;main;[app+0x1003] 1\napp;main;work;step_[i] 3\n"
    assert rows(content, "--no-children")[0] == "75.00%|app|[.] step (inlined)", "shares are of time"


def test_a_lone_value_is_counted_in_periods():
    period = (11, message((1, 1), (2, 2))), (12, 100)
    assert folded(foreign_profile(["cpu/nanoseconds"], [([1], [700])], *period)) == "app;main 7\n"


def test_a_newer_format_opens_as_plain_pprof():
    output, notes = report(foreign_profile(CPU, [([1], [2, 2])], (1000, message((1, 2)))))
    assert b"2 samples of cpu" in output
    assert "newer tui-top" in notes


def test_filters_apply_to_pprof_too():
    saved = report(FORMAT_1.read_bytes(), "-o", "-", "--comms", "shop", "--dsos", "sha3_generic")[0]
    assert folded(saved) == "shop;main;do_syscall_64_[k];keccakf_round_[k] 20\n"


REFUSED = {
    "no such location": (foreign_profile(CPU, [([9], [1, 1])]), "damaged"),
    "too few values": (foreign_profile(CPU, [([1], [1])]), "damaged"),
    "no such string": (foreign_profile(CPU, [], (5, message((1, 9), (2, 99)))), "damaged"),
    "an id used twice": (foreign_profile(CPU, [], (4, message((1, 1)))), "damaged"),
    "overflow": (foreign_profile(CPU, [([1], [1, 1 << 62])] * 2), "63 bits"),
    "too deep": (foreign_profile(CPU, [([2] * 40000, [1, 1])]), "deeper than the limit"),
    "cut short": (foreign_profile(CPU, [])[:-2], "cut short"),
    "gzip cut short": (FORMAT_1.read_bytes()[:-30], "cut short"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_bad_pprof_is_refused_with_the_cause(fault):
    content, cause = REFUSED[fault]
    assert cause in refusal(content)
