"""Command lines as people type them for perf."""

import re
import subprocess

import pytest

from support.product import ROOMY_RINGS, Stacks, record, run
from support.terminal import tui_top
from support.workloads import build, need, running


def samples(*args):
    """Of all the rows that pass the filters."""
    rows = run("report", "-q", "-n", "--no-children", "-t|", "--sort", "comm", *args).stdout.splitlines()
    return sum(int(row.split("|")[1]) for row in rows)


@pytest.fixture(scope="module", name="recording")
def two_processes_recorded_by_perf(tmp_path_factory):
    path = tmp_path_factory.mktemp("habits") / "perf.data"
    split = build("split.c")
    subprocess.run([need("perf"), "record", "-qN", "-g", "--sample-cpu", "-e", "cpu-clock:u", "-F", "500", "-o", path,
                    "--", "sh", "-c", f"{split} 0.4 & {split} 0.4; wait"], check=True)
    return path


@pytest.fixture(scope="module", name="script")
def samples_as_perf_prints_them(recording):
    text = subprocess.run(["perf", "script", "-i", recording, "--ns", "-G", "-F", "pid,cpu,time"], check=True,
                          capture_output=True, text=True).stdout
    return [(int(pid), int(cpu), time) for pid, cpu, time in re.findall(r"(\d+) +\[(\d+)\] +([\d.]+):", text)]


def test_a_command_needs_no_dashes_and_keeps_its_own_flags(tmp_path):
    result = run("record", "-gqN", "-z", "-e", "cpu-clock", "-F", "max", "-m", "8M", "-o", tmp_path / "out",
                 "echo", "-n", "--", "hi")
    assert (result.stdout, result.stderr) == ("-- hi", "")
    assert "three_quarters" in run(*ROOMY_RINGS, build("split.c"), 0.2).stdout


def test_a_command_times_the_sampling_of_another_process():
    with running(build("split.c"), 100) as workload:
        stacks = record("-p", workload.pid, "sh", "-c", f"""
            ticks() {{ cut -d' ' -f14 /proc/{workload.pid}/stat; }}
            end=$(($(ticks) + 10)); until [ $(ticks) -ge $end ]; do sleep 0.05; done""")
    assert stacks.total() > 0 and stacks.share(lambda stack: "common" in stack) > 0.5


def test_units_and_the_verbose_account():
    result = run("record", "-v", "-o", "/dev/null", "-e", "cpu-clock", "-F", "1.5k", "--all-user", "--duration", "2m",
                 *ROOMY_RINGS, build("split.c"), 0.1)
    assert re.search(r"event cpu-clock:u, \d+ samples, 1500 Hz", result.stderr)
    assert re.search(r"object \S+split\S*\n(  .*\n)*  names from ", result.stderr)


def test_a_delay_leaves_out_the_start():
    split = build("split.c")
    assert record("-D", "1h", split, 0.1).total() == 0
    assert record("-D", 1, split, 0.2).through("three_quarters").total() > 0


def test_process_cpu_and_time_choose_the_samples_that_perf_lists(recording, script):
    pid, cpu, _ = script[len(script) // 2]
    assert samples(recording, "--pid", pid) == samples(recording, "--tid", pid) == sum(s[0] == pid for s in script)
    assert samples(recording, "-C", cpu) == sum(s[1] == cpu for s in script)
    assert samples(recording, "-C", 4000) == 0
    times = [time for _, _, time in script]
    assert samples(recording, "--time", f"{times[20]},{times[59]}") == 40
    assert samples(recording, "--time", f"{times[20]},") == len(times) - 20
    middle = (float(times[0]) + float(times[-1])) / 2
    assert samples(recording, "--time", "25%/1,25%/2") == sum(float(time) <= middle for time in times)
    refusal = run("report", recording, "--time", "0,0.001", status=1).stderr
    assert float(re.search(r"run from ([\d.]+)", refusal)[1]) == pytest.approx(float(times[0]), abs=1e-5)


def test_shares_of_time_need_no_times_in_the_header(tmp_path):
    """perf writes them only after a pass for build IDs, which newer ones no longer make."""
    path = tmp_path / "perf.data"
    subprocess.run([need("perf"), "record", "-q", "-B", "-N", "-o", path, build("split.c"), "0.2"], check=True)
    halves = [samples(path, "--time", half) for half in ("0%-50%", "50%-100%")]
    assert min(halves) > 0 and sum(halves) == pytest.approx(samples(path), abs=1)


def test_a_saved_profile_is_cut_by_its_slices(recording, tmp_path):
    saved = tmp_path / "saved.pb.gz"
    run("report", recording, "-o", saved)
    halves = [samples(saved, "--time", half) for half in ("0%-50%", "50%-100%")]
    assert min(halves) > 0 and sum(halves) == samples(saved)
    run("report", recording, "--pid", 1, "-C", 0, "-o", saved)
    assert samples(saved) == 0


def test_the_header_and_rows_by_source_file(recording, script):
    header = run("report", "-f", "--header-only", cwd=recording.parent).stdout
    assert f"# event: cpu-clock:u, {len(script)} samples, 500 Hz\n" in header and "# hostname: " in header
    assert all(line.startswith("#") for line in header.splitlines())
    assert run("report", "--header", cwd=recording.parent).stdout.startswith(header)
    rows = run("report", recording, "-q", "-t|", "--no-children", "--sort", "overhead,srcfile").stdout
    share, name = rows.splitlines()[0].split("|")
    assert name == "split.c" and float(share[:-1]) > 90


def test_annotate_accounts_for_every_sample_by_line_and_by_instruction(recording):
    own = Stacks.of_run(run("report", recording, "-o", "-", "--format", "folded")).where(
        lambda stack: stack[-1] == "three_quarters").total()
    _, source, assembly = run("annotate", "three_quarters", "-n", "-i", recording).stdout.split("#\n")
    assert re.search(r"^ +(9\d|100)\.\d\d% .* SPIN\(900000UL\);$", source, re.MULTILINE)
    assert sum(map(int, re.findall(r"% +(\d+) +\d+  ", source))) == own
    assert sum(map(int, re.findall(r"% +(\d+) +\+0x", assembly))) == own
    everything = run("annotate", cwd=recording.parent).stdout
    assert re.findall(r"^# (\w+) in split", everything, re.MULTILINE)[:2] == ["three_quarters", "one_quarter"]
    assert "Did you mean one_quarter?" in run("annotate", "one_quater", recording, status=1).stderr


def test_annotate_on_a_terminal_opens_the_function(recording):
    with tui_top("annotate", "one_quarter", recording) as terminal:
        terminal.wait_for("SPIN(300000UL);")
        terminal.quit()


def test_the_screen_names_the_filters_that_it_was_started_with(recording, script):
    filters = ["--pid", f"1,{script[0][0]}", "--time", "0%-50%"]
    with tui_top("report", recording, *filters, size=(200, 24)) as terminal:
        terminal.wait_for(" ".join(filters))
        terminal.quit()


def test_a_bare_probe_is_one_to_add():
    program = build("split.c")
    wanted = run("probe", "-n", "-x", program, "--add", "main argc").stdout
    assert "argc=" in wanted
    assert run("probe", "-nfq", "-x", program, "main", "argc").stdout == wanted
    assert run("probe", "-n", program, "main argc").stdout == wanted


def test_help_and_version_are_commands_too():
    assert run("help", "record").stdout == run("--help", "record").stdout == run("record", "-h").stdout
    assert run("help").stdout == run("--help").stdout
    assert run("version").stdout == run("--version").stdout


@pytest.mark.parametrize("arguments, status, advice", [
    ("report -d libc.so.6", 2, "use --dsos"),
    ("report -U /dev/null", None, "not perf report's --hide-unresolved"),
    ("record -k CLOCK_MONOTONIC -o /dev/null true", 0, "not perf record's --clockid"),
    ("record --switch-output=10s", 2, "--every"),
    ("stat ls", 2, "use perf"),
    ("help sched", 2, "-e off-cpu"),
    ("/etc/passwd", 2, "tui-top report /etc/passwd"),
    ("-g report", 2, "report must be the first word"),
    ("report --time 10%/1,10%/3", 2, "do not join up"),
    ("report -g graph,colour", 2, "caller or callee"),
])
def test_what_differs_says_what_to_use(arguments, status, advice):
    assert advice in run(*arguments.split(), status=status).stderr


def flags_of_perf(command):
    text = subprocess.run([need("perf"), command, "-h"], capture_output=True, text=True, check=False)
    pairs = re.findall(r"^    (?:(-\w),? ?|    )(--[\w-]+)?", text.stdout + text.stderr, re.MULTILINE)
    return {flag for pair in pairs for flag in pair if flag}


@pytest.mark.parametrize("command", ["top", "record", "report", "probe", "annotate", "diff"])
def test_each_flag_of_perf_is_taken_or_answered(command):
    flags = flags_of_perf(command)
    assert len(flags) > 20
    taken = set(re.findall(r"(?:^  |^      |, |  )(--?\w[\w-]*)", run("help", command).stdout, re.MULTILINE))
    for flag in sorted(flags - taken):
        said = run(command, flag, status=2).stderr
        assert said.startswith(f"tui-top: {command} does not take the option {flag}\n") and "--help" not in said, said
