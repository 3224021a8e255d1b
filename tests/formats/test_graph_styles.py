"""report -g with perf's styles, and diff, on profiles whose every number is known."""

import pytest

from support.product import run
from support.reports import report

STACKS = b"app;main;a;leaf 50\napp;main;b;leaf 30\napp;main;a 20\n"


def graph(*args, of="leaf"):
    output = report(STACKS, "-q", "--symbols", of, *args)[0].decode()
    return [line.strip() for line in output.splitlines()[1:] if line]


@pytest.mark.parametrize("args, of, lines", [
    ("-g", "a", ["-> 50.00% leaf", "<- 70.00% main"]),
    ("-g none", "a", []),
    ("--call-graph=none", "a", []),
    ("-g callee", "a", ["<- 70.00% main"]),
    ("-g graph,0.5,caller", "main",
     ["+ -> 70.00% a", "| -> 50.00% leaf", "+ -> 30.00% b", "-> 30.00% leaf"]),
    ("-G --no-children", "leaf",
     ["-> 80.00% main", "+ -> 50.00% a", "| -> 50.00% leaf", "+ -> 30.00% b", "-> 30.00% leaf"]),
    ("-g graph,40,callee", "leaf", ["<- 50.00% a", "<- 50.00% main"]),
    ("-g graph,0,1,callee", "leaf", ["+ <- 50.00% a", "| <- 50.00% main"]),
    ("-gfractal,callee", "leaf", ["+ <- 62.50% a", "| <- 100.00% main", "+ <- 37.50% b", "<- 100.00% main"]),
    ("-g folded,0,caller,count --no-children", "leaf", ["50 main;a;leaf", "30 main;b;leaf"]),
    ("-g flat,35,callee", "leaf", ["50.00%", "leaf", "a", "main"]),
])
def test_a_style_chooses_what_stands_under_a_row(args, of, lines):
    assert graph(*args.split(), of=of) == lines


def test_what_follows_g_may_still_be_a_file_or_a_flag(tmp_path):
    (tmp_path / "none").write_bytes(STACKS)
    assert "<- 70.00% main" in run("report", "-g", "none", cwd=tmp_path).stdout
    assert "Samples" in run("report", "-gn", "none", cwd=tmp_path).stdout


def test_a_deep_stack_is_printed_whole_once_and_not_under_each_of_its_rows():
    deep = b"app;" + b";".join(b"f%d" % n for n in range(1000)) + b" 7\n"
    for style in ("-g", "-G"):
        lines = report(deep, style)[0].decode().splitlines()
        assert len(lines) < 20_000
        longest_graph = max(len(block.splitlines()) for block in "\n".join(lines).split("\n\n"))
        assert longest_graph >= 1000 and any("over 127 frames" in line for line in lines)


def test_deep_paths_stay_whole_while_the_report_is_not_huge():
    deep = b"app;" + b";".join(b"f%d" % n for n in range(200)) + b" 7\n"
    assert report(deep, "-g")[0].count(b"<- ") == 200 * 199 // 2


def test_keys_for_figures_are_taken_in_sort():
    assert report(STACKS, "--sort", "overhead,sym")[0] == report(STACKS, "--sort", "symbol")[0]
    assert report(STACKS, "--sort", "sample")[0] == report(STACKS, "-n")[0]


def test_diff_puts_the_largest_change_first(tmp_path):
    (tmp_path / "tui-top.pb.gz.old").write_text("app;main;same 50\napp;main;gone 40\napp;main;grew 10\n")
    (tmp_path / "tui-top.pb.gz").write_text("app;main;same 50\napp;main;grew 45\napp;main;new 5\n")
    wanted = ["0.00%|-40.00%|[.] gone", "45.00%|+35.00%|[.] grew", "5.00%|+5.00%|[.] new", "50.00%|+0.00%|[.] same"]

    def changes(*args):
        return run("diff", "-q", "-t|", "-s", "sym", *args, cwd=tmp_path).stdout.splitlines()

    assert changes() == changes("tui-top.pb.gz") == changes("tui-top.pb.gz.old", "tui-top.pb.gz") == wanted
    assert changes("-E", 1) == wanted[:1] and changes("--percent-limit", 10) == wanted[:2]
