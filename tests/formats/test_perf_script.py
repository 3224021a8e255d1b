"""The text of perf script, as perf prints it and as people paste it."""

import re
import subprocess

import pytest

from support.product import Stacks, run
from support.reports import folded, refusal, report, rows
from support.workloads import build, need

TEXT = """\
# hostname : alpha
#
Worker 1  4242/4243  [001]  100.000100:    1000000 cpu-clock:
\tffffffff81000109 do_syscall_64+0x9 ([kernel.kallsyms])
\t            1124 mix+0x4 (inlined)
\t            1124 shop::run(int, void (*)[2])+0x24 (/opt/my shop/shop (deleted))
\t            1200 main+0x10 (/opt/my shop/shop (deleted))

dd  7/7  [000]  100.500100:    3000000 cpu-clock:
\t    7f00000000aa Stub: Entry (/tmp/perf-7.map)
\t               0 [unknown] ([unknown])

dd  7/7  [000]  101.000100:          1 page-faults:     7f0000001000
\tffffffffc0001000 ext4_fault+0x1 (/lib/modules/6.1.0/ext4.ko.xz)

"""
FOLDED = "Worker 1;main;shop::run(int, void (*)[2]);mix_[i];do_syscall_64_[k] 1\ndd;[unknown];Stub: Entry_[j] 3\n"

PASTED = {
    "as printed": TEXT,
    "CRLF and a BOM": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "tabs as spaces": TEXT.expandtabs(),
    "indented": re.sub(r"(?m)^", "    ", TEXT),
    "without indentation": re.sub(r"(?m)^[ \t]+", "", TEXT),
    "blanks squeezed": re.sub(r"[ \t]+", " ", TEXT),
    "no blank lines": TEXT.replace("\n\n", "\n").rstrip(),
    "line ends doubled": TEXT.replace("\n", "\n\n"),
    "fenced, with the prompt": f"```\n$ perf script\n{TEXT}```\n",
    "quoted in a mail": re.sub(r"(?m)^", "> ", TEXT),
}


@pytest.mark.parametrize("way", PASTED)
def test_pasting_changes_nothing(way):
    output, notes = report(PASTED[way].encode(), "--no-children", "--field-separator", "|",
                           "-s", "host,pid,tid,cpu,dso,symbol")
    assert notes == ""
    assert [line for line in output.decode().splitlines() if line and line[0] != "#"] == [
        "75.00%|alpha|7:dd|7:dd|0|[jit]|[.] Stub: Entry",
        "25.00%|alpha|4242:Worker 1|4243:Worker 1|1|[kernel]|[k] do_syscall_64",
        "100.00%|alpha|7:dd|7:dd|0|[ext4]|[k] ext4_fault",
    ]
    assert re.sub(r" \d+\n", "\n", folded(PASTED[way].encode())) == re.sub(r" \d+\n", "\n", FOLDED)


def test_losses_and_time_are_counted_and_other_records_are_not():
    more = "dd  7/7  [000]  102.000100: PERF_RECORD_LOST lost 17\ndd  7/7  [000]  102.000100: PERF_RECORD_EXIT(7:7)\n"
    text = report((TEXT + more).encode())[0].decode()
    assert "# 2 samples of cpu-clock, 17 lost" in text and "# 2.00 seconds" in text


def test_a_stray_line_is_reported_and_the_rest_is_kept():
    output, notes = report(("Here is what I got:\n" + TEXT).encode())
    assert b"# 2 samples of cpu-clock" in output
    assert "skipped line 1 " in notes


def test_max_stack_keeps_the_innermost_frames():
    assert "Worker 1;[truncated];shop::run(int, void (*)[2]);mix_[i];do_syscall_64_[k] " in \
        folded(TEXT.encode(), "--max-stack", 2)


@pytest.mark.parametrize("text", [
    "0000000000001139 T main\n0000000000001040 T _start\n",
    "ffffffff81000000 T _text\nffffffff81000040 t secondary_startup_64\n",
    "[    0.000000] Linux version 6.1.0\n[    0.004000] x86/fpu: Supporting XSAVE feature 1\n",
    "Name: bash\nState: S\nPid: 17\nThreads: 1\n",
    "MemTotal:       16000000 kB\nHugePages_Total:       0\n",
])
def test_other_listings_are_not_taken_for_it(text):
    assert "it is not pprof" in refusal(text.encode())


@pytest.fixture(name="recording", scope="module")
def fixture_recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("script") / "perf.data"
    program = build("split.c", "-O0", name="cc1")
    subprocess.run([need("perf"), "record", "-qN", "-g", "-d", "--sample-cpu", "-e", "cpu-clock:u", "-F", "300",
                    "-o", path, program, "0.2"], check=True)
    return path


def perf_script(recording, *args):
    return subprocess.run([need("perf"), "script", "-i", recording, *args], check=True, capture_output=True).stdout


def leaves(text):
    stacks = Stacks.parse(text)
    return {name: stacks.where(lambda stack: stack[-1] == name).total() for name in ("three_quarters", "one_quarter")}


@pytest.mark.parametrize("hidden", [(), ("-G",)], ids=["with callers", "leaves only"])
@pytest.mark.parametrize("fields", [
    None, "+pid", "-dso", "-period", "-event", "-time", "-comm", "-symoff", "+misc", "+addr", "+srcline", "ip,sym",
    "ip,sym,dso", "comm,ip,sym", "comm,tid,ip,sym", "comm,event,ip,sym,dso", "comm,period,event,ip,sym",
    "comm,pid,tid,cpu,time,ip,sym,dso", "time,ip,sym", "tid,ip,sym",
])
def test_any_choice_of_fields_gives_the_recordings_counts(recording, fields, hidden):
    wanted = leaves(run("report", recording, "-o", "-", "--format", "folded").stdout)
    assert min(wanted.values()) > 0
    text = perf_script(recording, *hidden, *(("-F", fields) if fields else ("--header", "--ns")))
    output, notes = report(text, "-o", "-", "--format", "folded")
    assert (leaves(output.decode()), notes) == (wanted, "")
    assert hidden or b";main;common;three_quarters " in output
    assert output.startswith(b"cc1;") == (not fields or fields[0] in "+-c" and fields != "-comm")
    if fields == "+srcline":
        assert rows(text, "-s", "srcline", "--no-children")[0].endswith("|split.c:9")
