"""The command line's contract: usage, exit status, streams, and ending a run."""

import re
import signal
import subprocess

import pytest

from support.product import TUI_TOP, Stacks, environment, run, wait_until
from support.workloads import build, running

SUMMARY = re.compile(r"tui-top: (\d+) samples, (\d+) lost, \d+\.\d% complete stacks")


@pytest.mark.parametrize("arguments, complaint", [
    ("--nonsense", "unknown option --nonsense"),
    ("--std", "unknown option --std"),
    ("-F", "-F needs a value"),
    ("-F fast", 'cannot use "fast" for -F: it must be a whole number'),
    ("-F 0", "whole number from 1"),
    ("-p 12,x", "whole number"),
    ("-F 9 -c 9", "cannot be used together"),
    ("--duration -1", "number of seconds"),
    ("--duration nan", "number of seconds"),
    ("--call-graph lbr", "dwarf, dwarf,BYTES, fp or none"),
    ("--call-graph dwarf,70000", "from 1 to 65528"),
    ("--percent-limit 101", "from 0 to 100"),
    ("--stdio=yes", "takes no value"),
    ("--sort colour", "colour"),
    ("--source-map here", "OLD=NEW"),
    ("doctor ls", 'unexpected argument "ls"'),
    ("recrod -- ls", "Did you mean record?"),
    ("report - --baseline -", "cannot both come from stdin"),
    ("record --", "no command follows"),
    ("record --format png -- true", "png"),
    ("report", "needs a file"),
    ("diff a b c", 'unexpected argument "c"'),
    ("report a -p 1", "report does not take the option -p"),
])
def test_wrong_usage_is_explained(arguments, complaint, tmp_path):
    result = run(*arguments.split(), status=2, cwd=tmp_path)
    assert result.stdout == "" and result.stderr.startswith("tui-top: ") and complaint in result.stderr


def test_help_and_version_go_to_stdout():
    assert re.fullmatch(r"tui-top \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "time spent blocked is not measured" in run("--help").stdout
    assert "--funcs" in run("probe", "-h").stdout


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -KILL $$", 137)])
def test_record_writes_its_profile_and_exits_as_the_command_did(script, status, tmp_path):
    result = run("record", "--", "sh", "-c", f"echo hello; {script}", status=status, cwd=tmp_path)
    assert result.stdout == "hello\n" and SUMMARY.fullmatch(result.stderr.splitlines()[-1])
    run("report", tmp_path / "tui-top.pb.gz")


def test_a_command_that_cannot_start_is_127_and_writes_nothing(tmp_path):
    result = run("record", "--", "./no-such-program", status=127, cwd=tmp_path)
    assert "no-such-program" in result.stderr and not list(tmp_path.iterdir())


def test_an_unwritable_output_is_reported_before_the_command_runs(tmp_path):
    result = run("record", "-o", "missing/out.folded", "--", "touch", "ran", status=1, cwd=tmp_path)
    assert "missing/out.folded" in result.stderr and not (tmp_path / "ran").exists()


def test_the_summary_counts_what_the_file_holds(tmp_path):
    output = tmp_path / "out.folded"
    last_line = run("record", "-o", output, "--", build("split.c"), 0.2).stderr.splitlines()[-1]
    assert SUMMARY.fullmatch(last_line).groups() == (str(Stacks.parse(output.read_text()).total()), "0")


def cpu_ticks(pid):
    with open(f"/proc/{pid}/stat", encoding="ascii") as stat:
        return int(stat.read().split()[13])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda s: s.name)
def test_a_signal_ends_a_recording_keeps_it_and_ends_the_command(ending, tmp_path):
    output = tmp_path / "out.folded"
    script = f"echo $$; exec {build('split.c')} 100"
    with running(TUI_TOP, "record", "-o", output, "--", "sh", "-c", script, env=environment(),
                 stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL)) as recorder:
        pid = int(recorder.stdout.readline())
        wait_until(lambda: cpu_ticks(pid) >= 30, "the workload to run")
        recorder.send_signal(ending)
        assert recorder.wait(60) == 0
        assert recorder.stdout.read() == b""
    Stacks.parse(output.read_text()).require_chain("main", "common", "three_quarters")


def test_live_text_prints_a_table_each_refresh_until_its_reader_leaves():
    with running(build("split.c"), 100) as workload, \
         running(TUI_TOP, "-p", workload.pid, "-d", "0.2", env=environment(), stdout=subprocess.PIPE, text=True) as top:
        for _ in range(3):
            assert any("three_quarters" in line for line in top.stdout)
        top.stdout.close()
        assert top.wait(60) == 0


def test_a_duration_prints_one_table_and_top_saves_on_exit(tmp_path):
    with running(build("split.c"), 100) as workload:
        table = run("-p", workload.pid, "-d", "0.1", "--duration", "1", "-o", tmp_path / "out.folded").stdout
    assert table.count("three_quarters") == 1
    assert Stacks.parse((tmp_path / "out.folded").read_text()).through("three_quarters").total() > 0


@pytest.mark.parametrize("name, cause", [("missing", "No such file"), (".", "Is a directory")])
def test_report_names_what_it_cannot_open(name, cause, tmp_path):
    assert f"cannot open {name}: {cause}" in run("report", name, status=1, cwd=tmp_path).stderr


@pytest.mark.parametrize("flag", ["--symfs", "--debug-dir"])
def test_a_folder_that_is_not_there_is_noted(flag):
    result = run("report", "-", flag, "/no/such/folder", input="app;main 1\n")
    assert f"cannot search {flag} /no/such/folder: No such file" in result.stderr


@pytest.mark.parametrize("stored", ["folded", "pprof"])
def test_max_stack_cuts_saved_stacks_too(stored, tmp_path):
    run("report", "-", "--format", stored, "-o", tmp_path / "saved", input="app;a;b;c 1\napp;x;y 2\n")
    result = run("report", tmp_path / "saved", "--max-stack", 2, "--format", "folded", "-o", "-")
    assert result.stdout == "app;[truncated];b;c 1\napp;x;y 2\n"


def test_max_stack_does_not_count_inlined_frames():
    result = run("report", "-", "--max-stack", 2, "--format", "folded", "-o", "-", input="app;a;b;c_[i];d;e_[i] 1\n")
    assert result.stdout == "app;[truncated];b;c_[i];d;e_[i] 1\n"


def test_no_demangle_works_on_a_saved_profile(tmp_path):
    run("record", "-o", tmp_path / "saved", "--", build("mangled.cc"), 0.1)
    assert "shapes::Box<int>::run" in run("report", tmp_path / "saved").stdout
    table = run("report", tmp_path / "saved", "--no-demangle").stdout
    assert "_ZN6shapes3BoxIiE3runEPKci" in table and "shapes::" not in table


def test_tables_of_each_refresh_alone_do_not_cost_the_saved_profile_its_past(tmp_path):
    output = tmp_path / "out.folded"
    with running(build("split.c"), 600) as target, \
            running(TUI_TOP, "-p", target.pid, "-z", "-d", 0.2, "-o", output, env=environment(),
                    stdout=subprocess.PIPE, text=True) as viewer:
        counts = []
        while len(counts) < 10:
            assert (line := viewer.stdout.readline())
            counts += [int(count) for count in re.findall(r"^# ([1-9]\d*) samples", line)]
        viewer.send_signal(signal.SIGINT)
        viewer.communicate(timeout=60)
    # A table takes whole slices of time, so it can share one with its neighbour.
    assert Stacks.parse(output.read_text()).total() >= sum(counts) / 2
    assert counts[-1] < sum(counts) / 2
