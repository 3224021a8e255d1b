"""What other tools write: stacks with no command, comparisons, units, gperftools' files and bare addresses."""

import re
import struct
import subprocess

import pytest

from support.pprof import foreign_profile, message
from support.product import run
from support.reports import folded, refusal, report, rows
from support.workloads import build

CPU = ["samples/count", "cpu/nanoseconds"]


def symbols(content, *args):
    return {row.rpartition("] ")[2] for row in rows(content, *args)}


@pytest.mark.parametrize("text, root, is_function, is_noted", [
    ("unix`sys_syscall;genunix`open 5\n", "unix`sys_syscall", True, False),
    ("_start;__libc_start_main;main 5\n", "_start", True, False),
    ("main;work 5\nmain;rest 1\n", "main", True, False),
    ("java/lang/Thread.run;Shop.price 5\n", "java/lang/Thread.run", True, False),
    ("<module> (shop.py:9);price (shop.py:3) 5\n", "<module> (shop.py:9)", True, False),
    ("walk;visit;walk 5\n", "walk", True, False),
    ("root;work 6\nroot 4\n", "root", True, True),
    ("shop;work 5\n", "shop", False, True),
    ("main;_start;main 5\n", "main", False, False),
    ("a-thread-with-a-long-name;[truncated];work 5\n", "a-thread-with-a-long-name", False, False),
    ("shop;[shop+0x1040];work 5\nshop 1\n", "shop", False, False),
    ("a-long-command-10/11;work 5\n", "a-long-command-10/11", False, False),
])
def test_the_first_word_is_judged_from_the_file(text, root, is_function, is_noted):
    content = text.encode()
    assert (root in symbols(content)) == is_function or root == "main"
    assert (root in {row.split("|")[2] for row in rows(content, "-s", "comm")}) != is_function
    assert ("--folded-root" in report(content)[1]) == is_noted
    assert sorted(folded(content).splitlines()) == sorted(text.splitlines())


def test_a_flag_says_what_the_first_word_is():
    assert symbols(b"shop;main 5\n", "--folded-root", "function") == {"shop", "main"}
    assert symbols(b"main;work 5\n", "--folded-root", "comm") == {"work"}
    assert report(b"shop;work 5\n", "--folded-root", "comm")[1] == ""


TWO_COUNTS = b"app;main;work 10 30\napp;main;idle 30 0\napp;main;step 2 10 20\n"
COMPARED = ["60.00%|30|+40.00%|[unknown]|[.] work", "40.00%|20|+20.00%|[unknown]|[.] step 2",
            "0.00%|0|-60.00%|[unknown]|[.] idle"]


def test_two_counts_open_as_a_comparison_and_stay_one_when_saved():
    for content in TWO_COUNTS, report(TWO_COUNTS, "-o", "-")[0]:
        assert rows(content, "--no-children", "-n") == COMPARED
        assert re.findall(r"(?m)^# .*samples", report(content)[0].decode()) == [
            "# 50 samples", "# Baseline: 50 samples"]


def test_a_name_that_ends_in_a_number_is_no_second_count():
    assert symbols(b"app;main;step 2 10\napp;main;work 30\n") == {"main", "step 2", "work"}


def test_a_pprof_difference_opens_as_a_comparison():
    base = ("pprof::base", "true")
    exact = foreign_profile(CPU, [([1], [3, 300]), ([2, 1], [1, 100]),
                                  ([1], [-1, -100], base), ([2, 1], [-1, -100], base)])
    assert rows(exact, "--no-children") == ["75.00%|+25.00%|app|[.] main", "25.00%|-25.00%|app|[.] step (inlined)"]
    assert report(exact)[1] == ""
    output, notes = report(foreign_profile(CPU, [([1], [2, 200]), ([2, 1], [-1, -100])]))
    assert b"# Baseline: 1 samples" in output and "is a difference" in notes


@pytest.mark.parametrize("kind, value, shown, heading, amount", [
    ("cpu/nanoseconds", 52631578, "52.63 ms of cpu", "nanoseconds", 52631578),
    ("delay/milliseconds", 1500, "1.50 s of delay", "nanoseconds", 1500 * 10**6),
    ("space/bytes", 3 << 19, "1.50 MiB of space", "bytes", 3 << 19),
    ("sold/widgets", 7, "7 widgets of sold", "widgets", 7),
])
def test_a_lone_value_is_shown_in_its_unit(kind, value, shown, heading, amount):
    content = foreign_profile([kind], [([1], [value])])
    for form in content, report(content, "-o", "-")[0]:
        text = report(form, "-n")[0].decode()
        assert text.startswith(f"# {shown}, ") and heading in text and "amples" not in text
        assert rows(form, "-n")[0].split("|")[2] == str(amount)


def test_a_counted_value_has_its_total():
    content = foreign_profile(["inuse_objects/count", "inuse_space/bytes"], [([1], [3, 2048])])
    assert b"\n# Total: 2.00 KiB\n" in report(content)[0]


MAP = "00400000-00500000 r-xp 00001000 08:01 17 /none/shop\n00600000-00700000 rw-p 00000000 00:00 0\n"


def cpu_profile(word, *records, trailer=MAP):
    words = [0, 3, 0, 10000, 0, *(w for count, *stack in records for w in (count, len(stack), *stack)), 0, 1, 0]
    return struct.pack(f"{word[0]}{len(words)}{word[1]}", *words) + trailer.encode()


@pytest.mark.parametrize("word", ["<Q", ">Q", "<I", ">I"])
def test_gperftools_cpu_profiles(word):
    content = cpu_profile(word, (5, 0x400010, 0x400101), (2, 0x400020, 0x400020, 0x400101))
    assert folded(content) == "shop;[shop+0x1100];[shop+0x1010] 5\nshop;[shop+0x1100];[shop+0x1020] 2\n"
    output, notes = report(content)
    assert b"# Total: 70.00 ms" in output and "/none/shop" in notes
    assert "cut short" in refusal(content[:44])


@pytest.mark.parametrize("between", [(), (0x7f00105b0,), (0x400501, 0x7f00105b0)])
def test_the_signals_frames_go_and_a_caller_that_all_stacks_share_stays(between):
    trailer = MAP + "7f0000000-7f0020000 r-xp 00000000 08:01 18 /none/libpthread-2.15.so\n"
    content = cpu_profile("<Q", *[(1, 0x400010, *between, 0x400101, 0x400201)] * 40, trailer=trailer)
    assert folded(content) == "shop;[shop+0x1200];[shop+0x1100];[shop+0x1010] 40\n"


@pytest.mark.parametrize("text, totals", [
    ("--- contention\ncycles/second = 2000000000\nsampling period = 10\n"
     "500 2 @ 0x400011 0x400101\n700 1 @ 0x400021\n--- Memory map: ---\n 00400000-00500000: shop\n", ["6.00 us"]),
    ("heap profile: 3: 3072 [ 5: 5120] @ heapprofile\n 3: 3072 [ 5: 5120] @ 0x400011\n\nMAPPED_LIBRARIES:\n" + MAP,
     ["3.00 KiB", "5.00 KiB"]),
    # One object of the rate's size is sampled with a chance of 1 - 1/e.
    ("heap profile: 1: 524288 [0: 0] @ heap_v2/524288\n1: 524288 [0: 0] @ 0x400011\n", ["809.97 KiB", "0 bytes"]),
])
def test_gperftools_text_profiles(text, totals):
    for ending in "\n", "\r\n":
        assert re.findall(r"# Total: (.*)", report(text.replace("\n", ending).encode())[0].decode()) == totals


@pytest.mark.parametrize("content, words", [
    (b"goroutine profile: total 4\n1 @ 0x42 0x43\n", "go tool pprof -proto FILE"),
    (b"--- threadz 1 ---\n\n--- Thread 7f (name: main/1) stack: ---\n", "go tool pprof -proto FILE"),
    (b"--- heapz 1 ---\nformat = java\nresolution = bytes\n 7048 1 @ 0x3\n", "Java"),
    (b"heap_v2/524288\n  t*: 28106: 56637512 [0: 0]\n", "jeprof"),
    (b'{"nodes": [], "startTime": 1}\n', "JSON"),
    (b"# callgrind format\nevents: Ir\n16 20\n", "callgrind"),
    (b"# Samples: 4K of event 'cycles'\n# Event count (approx.): 17\n 50.00% a b 1\n", "perf script"),
    (b"CPU     ID     FUNCTION:NAME\n  0 64091 :tick-60s\n\n     unix`idle+0x114\n     19486\n", "stackcollapse.pl"),
    (b"              unix`idle+0x114\n              19486\n\n" * 3, "line 1"),
    (b"Attaching 1 probe...\n\n@[\n    schedule+1\n]: 5\n", "stackcollapse-bpftrace.pl"),
    (b"Sampling at 49 Hertz\n\n    ffffffff81000109 do_idle\n    -     swapper/0 (0)\n        12\n", "line 1"),
    (b"# tracer: function\n    bash-1977  [000] .... 17284.993652: sys_close <-do_syscall_64\n", "ftrace"),
    (b"Dear reader,\nsee page 7\nand page 9\n", "line 1"),
    (b"int main(void)\n{\nfor (;;) x = 1\n\treturn 0;\n}\n", "line 1"),
    (b"Totals\nMonday 7\nTuesday 9\nFriday 3\n", "line 1"),
])
def test_what_is_not_read_is_refused_by_name(content, words):
    assert words in refusal(content)


def unsymbolized(program, path, with_build_id):
    """Ten samples in three_quarters, as mapped at a base of its own."""
    def read(*command):
        return subprocess.run([*command, program], check=True, capture_output=True, text=True).stdout

    address = int(re.search(r"(\w+) t three_quarters", read("nm"))[1], 16) + 4
    offset, start = (int(n, 16) for n in re.search(r"LOAD +(\w+) (\w+) .* R E", read("readelf", "-lW")).groups())
    build_id = re.search(r"Build ID: (\w+)", read("readelf", "-n"))[1] if with_build_id else ""
    base = 0x7f0000000000 if start == offset else 0
    return message((1, message((1, 1), (2, 2))), (2, message((1, 1), (2, 10))),
                   (3, message((1, 1), (2, base + start), (3, base + start + 0x1000), (4, offset), (5, 3), (6, 4))),
                   (4, message((1, 1), (2, 1), (3, base + address))),
                   *((6, text.encode()) for text in ("", "samples", "count", str(path), build_id)))


@pytest.mark.parametrize("with_build_id", [True, False])
@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_addresses_are_named_from_the_binary(linking, with_build_id, tmp_path):
    program = build("split.c", linking)
    content = unsymbolized(program, program, with_build_id)
    assert re.fullmatch(r"100.00%\|\[.\] three_quarters\|split.c:\d+",
                        rows(content, "--no-children", "-s", "sym,srcline")[0])

    moved = unsymbolized(program, tmp_path / "gone" / "split", with_build_id)
    output, notes = report(moved)
    assert b"[split+0x" in output and "gone/split" in notes and "--debug-dir" in notes
    assert folded(moved, "--debug-dir", program.parent) == "split;three_quarters 10\n"


def test_another_build_at_the_path_names_nothing(tmp_path):
    (tmp_path / "profile").write_bytes(unsymbolized(build("split.c"), build("split.c", "-O1"), True))
    result = run("report", tmp_path / "profile")
    assert "[split+0x" in result.stdout and "another build" in result.stderr
