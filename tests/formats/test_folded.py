"""Folded stacks as people really have them, and as tui-top writes them."""

import gzip
import zlib

import pytest

from support.reports import folded, refusal, report, rows

CLEAN = """\
app;main 1200
app;main;operator new;sys_[k];copy_[i] 10
app;main;work;hash_[i] 30
node;JS:*run /a.js:1_[j] 2
wörker 1;[truncated];計算 5
"""
BYTES = CLEAN.encode()

SPELLINGS = {
    "clean": BYTES,
    "CRLF": BYTES.replace(b"\n", b"\r\n"),
    "CR": BYTES.replace(b"\n", b"\r"),
    "BOM": b"\xef\xbb\xbf" + BYTES,
    "blank lines": b"\n\n" + BYTES.replace(b"\n", b"\n \t\n"),
    "comments": b"# made on Tuesday; run 2\n" + BYTES + b"  #app;main 7\n",
    "no final newline": BYTES[:-1],
    "a tab before the count": BYTES.replace(b" 30", b"\t30  "),
    "a whole number with a point": BYTES.replace(b" 30", b" 30.0"),
    "in another order, with repeats": b"app;main 200\n" + BYTES.replace(b"1200", b"1000"),
    "a count of zero": BYTES + b"app;idle 0\n",
    "gzip": gzip.compress(BYTES),
    "joined gzip": gzip.compress(BYTES[:20]) + gzip.compress(BYTES[20:]) + bytes(512),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_alike(spelling):
    assert report(SPELLINGS[spelling], "-o", "-", "--format", "folded") == (BYTES, "")


def test_stacks_survive_a_trip_through_pprof():
    content = BYTES + b"x 3\nx;[truncated] 4\n"
    assert folded(report(content, "-o", "-")[0]) == content.decode()


def test_lines_longer_than_any_buffer():
    content = b"".join(b"app%d;" % i + b";".join([b"function"] * 30000) + b" 1\n" for i in range(3))
    assert folded(gzip.compress(content.replace(b"\n", b"\r\n"))) == content.decode()


def test_an_inlined_frame_belongs_to_its_callers_code():
    assert "0.80%|[kernel]|[k] copy (inlined)" in rows(BYTES, "--no-children")
    assert "app;main;operator new;sys_[k] 10\napp;main;work 30\n" in folded(BYTES, "--no-inline")


def test_filters_choose_what_is_written():
    assert folded(BYTES, "--comms", "node") == "node;JS:*run /a.js:1_[j] 2\n"
    assert folded(BYTES, "--symbols", "work") == "app;main;work;hash_[i] 30\n"
    assert folded(BYTES, "-U") == "app;sys_[k];copy_[i] 10\n"


@pytest.mark.parametrize("line, why", [
    (b"app;main", "it does not end in a count"),
    (b"app;main -3", "it does not end in a count"),
    (b"app;main 1,200", "it does not end in a count"),
    (b"17", "it has no stack"),
    (b"app;main 99999999999999999999", "its count is too large"),
    (b"app;main 9223372036854775807", "its count is too large"),
    (b"app;ma\0in 1", "it is not text"),
    pytest.param(b"app" + b";f" * 65537 + b" 1", "deeper than the limit", id="deep"),
])
def test_a_bad_line_is_reported_by_number_and_the_rest_is_kept(line, why):
    output, notes = report(b"app;main 1\r\n\r\n" + line + b"\r\napp;main 2\r\n", "-o", "-",
                           "--format", "folded")
    assert output == b"app;main 3\n"
    assert "line 3 " in notes and why in notes


def test_fractions_are_rounded_with_a_note():
    output, notes = report(b"a;b 1\na;c 2.5\n", "-o", "-", "--format", "folded")
    assert output == b"a;b 1\na;c 3\n"
    assert "line 2" in notes and "rounded" in notes


def test_a_count_that_gzip_cuts_short_is_not_believed():
    packer = zlib.compressobj(wbits=31)
    cut = packer.compress(b"a;b 1\na;c 12") + packer.flush(zlib.Z_SYNC_FLUSH)
    output, notes = report(cut, "-o", "-", "--format", "folded")
    assert output == b"a;b 1\n"
    assert "cut short" in notes


REFUSED = {
    "it is empty": b"",
    "it holds no stacks": b"# nothing\n\n",
    "not pprof, perf.data or folded stacks (line 1": b"Dear reader,\nthis is a letter.\n",
    "it is not text": b"\x7fELF\2\1\1" + bytes(100),
    "iconv": CLEAN.encode("utf-16"),
    "gzip data is damaged": gzip.compress(BYTES)[:-8] + bytes(8),
    "line 1 is longer than the limit": gzip.compress(b"a" * (17 << 20), 1),
    "times its size": gzip.compress((b" " * (1 << 20) + b"\n") * 8) * 10,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_no_profile_is_refused_with_the_cause(cause):
    assert cause in refusal(REFUSED[cause])


def many_names(count):
    return b"".join(b"app;" + b";".join(b"%x" % name for name in range(first, first + 1000)) + b" 1\n"
                    for first in range(0, count, 1000))


def test_too_many_names_are_refused_and_very_many_are_read_whole():
    assert "more names than the limit" in refusal(many_names(4_300_000))
    assert sorted(folded(many_names(70_000)).splitlines()) == sorted(many_names(70_000).decode().splitlines())
