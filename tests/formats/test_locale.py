"""Messages follow the locale, and output for scripts does not."""

import gzip
import re

import pytest

from support.german import german
from support.probes import WITH_TRACEFS, hits, marked_line, needs_uprobes
from support.product import SOURCE, Stacks, run
from support.workloads import build

PROFILE = SOURCE / "tests/formats/format-1.pb.gz"
PLAIN = {"LC_ALL": "C"}


def same_output(*args, **options):
    """The stdout that German and C both give."""
    output = run(*args, env=german(), **options).stdout
    assert output == run(*args, env=PLAIN, **options).stdout
    return output


def test_an_error_and_its_remedy_are_german():
    assert run("report", "--größe", env=german(), status=2).stderr == (
        "tui-top: unbekannte Option --größe\nSiehe tui-top report --help.\n")


def test_a_locale_that_is_not_utf8_gets_ascii(tmp_path):
    said = run("report", tmp_path / "absent", env=german("ISO-8859-1"), status=1, text=False).stderr
    assert said.isascii() and b"absent nicht oeffnen" in said


@pytest.mark.parametrize("command", ["top", "record", "report", "annotate", "diff", "probe", "doctor"])
def test_help_fits_80_columns(command):
    lines = run(command, "--help", env=german()).stdout.splitlines()
    assert lines[0] == "Aufruf:"
    assert [line for line in lines if len(line) > 80] == []


@pytest.mark.parametrize("options", [
    ["-g", "-n"],
    ["--sort", "comm,pid,cpu,dso,srcline", "--field-separator", ","],
    ["--baseline", PROFILE, "--percent-limit", "0.5"],
])
def test_the_table(options):
    output = same_output("report", PROFILE, "--stdio", *options)
    assert "Children" in output and re.search(r"\d\.\d\d%", output)


def test_large_counts_have_no_separator_and_fractions_a_point():
    stacks = "größe;main;zähle 1234567\ngröße;main 1000.25\n"
    assert "# 1235567 samples" in same_output("report", "-", "-n", input=stacks)
    folded = same_output("report", "-", "-o", "-", "--format", "folded", input=stacks)
    assert Stacks.parse(folded) == {("größe", "main", "zähle"): 1234567, ("größe", "main"): 1000}


def test_pprof():
    assert b"Written by tui-top" in gzip.decompress(
        same_output("report", PROFILE, "-o", "-", text=False))


def test_the_last_line_of_record(tmp_path):
    said = run("record", "-o", tmp_path / "out.folded", "--", build("ledger.c"), "0.1",
               env=german()).stderr
    assert re.fullmatch(r"tui-top: \d+ samples, \d+ lost, \d+\.\d% complete stacks",
                        said.splitlines()[-1])


@pytest.mark.parametrize("options, expected", [
    (["-L", "settle"], "<settle@"),
    (["-V", marked_line("ledger.c", "the audit's loop")], "(optimized out here, as it has been overwritten)"),
    (["-V", "main"], "Available variables at main"),
    (["-F", "[a-z]*"], "settle\n"),
    (["-D", "settle account->balance cents"], "cents="),
])
def test_what_probe_lists(options, expected):
    assert expected in same_output("probe", "-x", build("ledger.c"), *options)


@needs_uprobes
def test_traced_hits(tmp_path):
    program = build("probe_values.c")
    probe = f"members={marked_line('probe_values.c', 'members')} record->ratio record->share"
    results = [run("probe", "-x", program, "--trace", probe, "--", program, tmp_path / "expected",
                   prefix=WITH_TRACEFS, env=env) for env in (german(), PLAIN)]
    assert "Treffer, 0 verloren" in results[0].stderr
    assert re.search(r"ratio=-?\d+\.\d", results[0].stdout)
    assert hits(results[0].stdout) == hits(results[1].stdout)


@needs_uprobes
def test_the_list_of_probes(tmp_path):
    program = tmp_path / "ledger"
    program.write_bytes(build("ledger.c").read_bytes())
    event = f"locale_test:settle_{program.stat().st_ino}"
    run("probe", "-x", program, "--add", f"{event}=settle cents", prefix=WITH_TRACEFS)
    try:
        # Other tests add and delete probes meanwhile.
        ours = [[line for line in run("probe", "--list", prefix=WITH_TRACEFS, env=env)
                 .stdout.splitlines() if event in line] for env in (german(), PLAIN)]
    finally:
        run("probe", "--del", event, prefix=WITH_TRACEFS)
    assert ours[0] == ours[1] and "(on settle" in ours[0][0]
