"""The text of --stdio."""

import pytest

from support.reports import FORMAT_1, report, rows

STACKS = b"""\
app;main;parse;read;sys_[k] 50
app;main;load;read;sys_[k] 20
app;main;load;read 5
app;main;walk;walk;walk 15
tool;main 10
"""


def text(*args):
    return report(STACKS, *args)[0].decode()


def test_the_layout():
    assert text("-E", "3") == """\
# 100 samples, 0 lost, 100.0% complete stacks
#
# Children      Self  Object     Symbol
   100.00%    10.00%  [unknown]  [.] main
    75.00%     5.00%  [unknown]  [.] read
    70.00%    70.00%  [kernel]   [k] sys
"""


def test_a_graph_splits_the_total_among_callers_and_callees():
    assert """[.] read
            -> 70.00% sys
            + <- 50.00% parse
            | <- 50.00% main
            + <- 25.00% load
              <- 25.00% main

""" in text("-g")


def test_without_children_a_graph_splits_self():
    assert "[.] read\n            <- 5.00% load\n            <- 5.00% main\n\n" in text(
        "-g", "--no-children")


@pytest.mark.parametrize("args, expected", [
    ("--no-children -n -s symbol", ["70.00%|70|[k] sys", "15.00%|15|[.] walk", "10.00%|10|[.] main",
                                    "5.00%|5|[.] read"]),
    ("--percent-limit 75 -s symbol", ["100.00%|10.00%|[.] main", "75.00%|5.00%|[.] read"]),
    ("-s comm", ["90.00%|90.00%|app", "10.00%|10.00%|tool"]),
    ("-s dso", ["100.00%|30.00%|[unknown]", "70.00%|70.00%|[kernel]"]),
    ("-s symbol,comm --symbols main", ["90.00%|0.00%|[.] main|app", "10.00%|10.00%|[.] main|tool"]),
    ("-s symbol --symbols walk,load", ["25.00%|0.00%|[.] load", "15.00%|15.00%|[.] walk"]),
    ("-s symbol --dsos kernel", ["70.00%|70.00%|[k] sys"]),
    ("-s symbol --comms tool", ["100.00%|100.00%|[.] main"]),
    ("-s symbol -U", ["100.00%|100.00%|[k] sys"]),
    ("-s symbol -K --no-children -E 1", ["50.00%|[.] walk"]),
])
def test_rows(args, expected):
    assert rows(STACKS, *args.split()) == expected


def test_an_empty_table_says_why():
    assert "# No row passes the filters" in text("--comms", "ap")


def test_names_cannot_add_fields_or_drive_the_terminal():
    assert rows(b"a;operator|\x1b[2J\xff 1\n", "-s", "symbol") == [
        "100.00%|100.00%|[.] operator.\\x1b[2J\\xff"]


def test_a_baseline_shows_changes_and_what_is_gone(tmp_path):
    (tmp_path / "old").write_bytes(b"app;main;walk 3\napp;main;sort 1\n")
    found = rows(STACKS, "-s", "symbol", "--baseline", tmp_path / "old")
    assert "15.00%|15.00%|-60.00%|-60.00%|[.] walk" in found
    assert "70.00%|70.00%|+70.00%|+70.00%|[k] sys" in found
    assert found[-1] == "0.00%|0.00%|-25.00%|-25.00%|[.] sort"
    assert "-> 15.00% -60.00% walk" in text("-g", "--baseline", tmp_path / "old")


def test_a_baseline_follows_a_function_whose_clone_is_renamed(tmp_path):
    (tmp_path / "old").write_bytes(b"app;main;work.constprop.0;leaf 3\napp;main;rare.cold 1\n")
    flags = (b"app;main;work;leaf 1\napp;main;rare 1\n", "-s", "symbol", "--baseline", tmp_path / "old")
    found = rows(*flags)
    assert "50.00%|0.00%|-25.00%|+0.00%|[.] work" in found
    assert "50.00%|50.00%|+50.00%|+50.00%|[.] rare" in found
    assert not [row for row in found if "constprop" in row]
    assert b"50.00% -25.00% work" in report(*flags, "-g")[0]


def test_a_symbol_stands_for_its_clones_too():
    found = rows(b"app;work.isra.0 2\napp;worker 1\n", "-s", "symbol", "--no-children", "--symbols", "work")
    assert found == ["66.67%|[.] work.isra.0"]


def test_a_folded_baseline_matches_a_profile_that_knows_objects(tmp_path):
    (tmp_path / "old").write_bytes(b"shop;main;keccakf_round_[k] 1\nshop;main;mix 1\n")
    found = rows(FORMAT_1.read_bytes(), "--no-children", "--baseline", tmp_path / "old")
    assert found[:2] == ["40.00%|-10.00%|shop|[.] mix (inlined)",
                         "20.00%|-30.00%|[sha3_generic]|[k] keccakf_round"]
