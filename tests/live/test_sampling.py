"""Targets, events, limits and losses. Page faults give counts that can be checked exactly."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.product import Stacks, record, run, wait_until
from support.workloads import build, need, running

# Without stacks, samples are so small that the rings hold all of a run.
EVERY_FAULT = ("-e", "page-faults", "-c", "1", "--call-graph", "none")
FOLDED = ("record", "--format", "folded", "-o", "-")

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def touches(stacks):
    """Reaching the function's own code or stack could fault too, but those pages are warm."""
    return stacks.where(lambda stack: stack[-1] == "touch_pages").total()


def as_a_stranger():
    """A user with no other processes, who may read the build tree but has no other privilege."""
    return (need("setpriv"), f"--reuid={3_000_000 + os.getpid()}", "--clear-groups",
            "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")


@contextmanager
def waiting_toucher(pages, threads, prefix=()):
    with running(*prefix, build("page_toucher.c"), pages, threads, stdout=subprocess.PIPE,
                 bufsize=0) as process:
        assert process.stdout.readline() == b"started\n"
        yield process


def threads_of(pid, count):
    folder = Path(f"/proc/{pid}/task")
    wait_until(lambda: len(os.listdir(folder)) == count, "the threads")
    return sorted(int(name) for name in os.listdir(folder))


def record_touching(toucher, *target, pid=None, **options):
    """The command starts once the target is attached to, and lets it work."""
    trigger = f"kill -USR1 {pid or toucher.pid}; read -r finished"
    return record(*EVERY_FAULT, "-m", "512", *target, "--", "sh", "-c", trigger, stdin=toucher.stdout,
                  **options)


def test_threads_that_start_while_attaching_count_exactly_once():
    with waiting_toucher(pages=5, threads=400) as toucher:
        stacks = record_touching(toucher, "-p", toucher.pid)
    assert touches(stacks) == 5 * 400
    assert {stack[0] for stack in stacks} == {"page_toucher"}


def test_a_tid_is_that_thread_alone_and_one_named_twice_counts_once():
    with waiting_toucher(pages=50, threads=4) as toucher:
        tids = [tid for tid in threads_of(toucher.pid, 5) if tid != toucher.pid]
        assert touches(record_touching(toucher, "-t", f"{tids[0]},{tids[2]},{tids[0]}")) == 100


def test_a_pid_brings_the_children_that_it_already_has():
    with waiting_toucher(pages=50, threads=2, prefix=("timeout", "--foreground", "200")) as parent:
        child = subprocess.check_output([need("pgrep"), "-P", str(parent.pid)], text=True).strip()
        assert touches(record_touching(parent, "-p", parent.pid, pid=child)) == 100


def test_a_running_process_is_named_and_its_exit_ends_the_run():
    with running(build("split.c"), 600) as process:
        wait_until(lambda: "libc" in Path(f"/proc/{process.pid}/maps").read_text(), "its start")
        # It is killed once it has run for a while under the profiler, which holds a descriptor.
        watch = f"""until ls -l /proc/$$/fd | grep -q perf_event; do sleep 0.02; done
            ticks() {{ cut -d' ' -f14 /proc/{process.pid}/stat; }}
            limit=$(($(ticks) + 30))
            while [ "$(ticks)" -lt $limit ]; do sleep 0.02; done
            kill {process.pid}"""
        stacks = record("-p", process.pid, prefix=("sh", "-c", f'({watch}) & exec "$@"', "sh"))
    stacks.require_chain("main", "common", "three_quarters", least=50)
    assert {stack[0] for stack in stacks} == {"split"}


def test_programs_that_live_for_20_ms_have_names_and_whole_stacks():
    stacks = record("-F", 2000, "--", "sh", "-c", f"for i in $(seq 15); do {build('split.c')} 0.02; done")
    stacks.require_chain("main", "common", "three_quarters")
    assert {stack[0] for stack in stacks.through("common")} == {"split"}
    assert {stack[0] for stack in stacks} <= {"split", "sh", "seq"}


def test_a_rename_holds_from_its_moment_on():
    spin = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"
    stacks = record("-F", 2000, "--", "sh", "-c", f"{spin}; printf renamed >/proc/self/comm; {spin}")
    assert {stack[0] for stack in stacks} == {"sh", "renamed"}
    assert 0.2 < stacks.share(lambda stack: stack[0] == "sh") < 0.8


def test_a_period_takes_every_nth_event():
    cpu = min(os.sched_getaffinity(0))
    stacks = record("-e", "page-faults:u", "-c", 10, "--call-graph", "none", "--",
                    need("taskset"), "-c", cpu, build("page_toucher.c"), 3000)
    assert 299 <= touches(stacks) <= 301


def test_samples_shown_and_lost_add_up_to_those_taken():
    """With tui-top stopped, the rings overflow, and no later record comes to report it."""
    script = f"kill -STOP $PPID; {build('page_toucher.c')} 5000; kill -CONT $PPID"
    result = run(*FOLDED, *EVERY_FAULT, "-m", 8, "--", "sh", "-c", script)
    shown, lost = map(int, re.search(r"(\d+) samples?, (\d+) lost", result.stderr).groups())
    assert shown == Stacks.parse(result.stdout).total()
    assert lost > 1000  # on a busy box the stop can take a while
    # The rest are the faults of starting two programs.
    assert 5000 < shown + lost < 5500


@pytest.mark.parametrize("modifier", ["u", pytest.param("k", marks=needs_root)])
def test_a_modifier_keeps_one_side(modifier):
    stacks = record("-e", f"cpu-clock:{modifier}", "-F", 4000, "--no-inline", "--",
                    "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=400000")
    assert stacks.total() > 20
    assert stacks.share(lambda stack: stack[-1].endswith("_[k]")) == (modifier == "k")


def test_a_rate_above_the_kernels_limit_is_lowered():
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    result = run(*FOLDED, "-F", limit + 1, "--call-graph", "none", "--", "true")
    assert f"sudo sysctl kernel.perf_event_max_sample_rate={limit + 1}" in result.stderr


@needs_root
def test_a_low_memlock_limit_gives_small_rings_and_a_lower_rate():
    result = run(*FOLDED, "--", build("split.c"), 1.5,
                 prefix=(need("prlimit"), "--memlock=65536", *as_a_stranger()))
    assert "rings of 512 KiB" in result.stderr
    assert "--memlock=" in result.stderr
    assert "sampling at 239 Hz" in result.stderr
    Stacks.parse(result.stdout).require_chain("main", "common", "three_quarters", least=50)


@needs_root
def test_another_users_process_is_refused_with_the_remedy():
    with running("sleep", 600) as process:
        result = run(*FOLDED, "-p", process.pid, status=1, prefix=as_a_stranger())
    assert f"thread {process.pid}: Permission denied" in result.stderr
    assert "sudo" in result.stderr


def test_a_container_that_forbids_sampling_is_told_apart():
    result = run(*FOLDED, "--", "true", status=1, prefix=(build("without_perf.c"),))
    assert "--cap-add PERFMON" in result.stderr
    assert "sysctl" not in result.stderr


def test_the_descriptor_limit_is_raised_but_not_for_the_command():
    limit = (need("prlimit"), "--nofile=64:")
    with waiting_toucher(pages=5, threads=100) as toucher:
        threads_of(toucher.pid, 101)
        assert touches(record_touching(toucher, "-p", toucher.pid, prefix=limit)) == 500
    assert run("record", "-o", os.devnull, "--", "sh", "-c", "ulimit -n", prefix=limit).stdout == "64\n"


@needs_root
def test_too_few_descriptors_are_reported_with_the_remedy():
    with waiting_toucher(pages=1, threads=100, prefix=as_a_stranger()) as toucher:
        threads_of(toucher.pid, 101)
        result = run(*FOLDED, "-p", toucher.pid, status=1,
                     prefix=(need("prlimit"), "--nofile=64", *as_a_stranger()))
    assert "--nofile=" in result.stderr


@needs_root
@pytest.mark.parametrize("namespace", [
    ("--pid", "--mount-proc"), ("--pid",), ("--time", "--monotonic", "100000"),
], ids=["pid", "pid-with-foreign-proc", "time"])
def test_it_works_from_inside_a_namespace(namespace):
    # The leak checker needs a /proc of its own namespace.
    stacks = record("-F", 2000, "--", build("split.c"), 0.15, env={"LSAN_OPTIONS": "detect_leaks=0"},
                    prefix=(need("unshare"), "--fork", *namespace))
    stacks.require_chain("main", "common", "three_quarters")


def with_tracefs(mounted):
    setup = "umount -a -l -t tracefs,debugfs"
    if mounted:
        setup += "; mount -t tracefs nodev /sys/kernel/tracing"
    return (need("unshare"), "--mount", "sh", "-c", f'{setup}; exec "$@"', "sh")


@needs_root
def test_a_tracepoint_counts_every_hit():
    stacks = record("-e", "sched:sched_process_fork", "--", "sh", "-c",
                    "for i in 1 2 3 4 5 6 7; do /bin/true; done; exit", prefix=with_tracefs(True))
    assert stacks.total() == 7
    assert stacks.share(lambda stack: stack[0] == "sh" and stack[-1].endswith(("_[k]", "_[i]"))) == 1


@needs_root
@pytest.mark.parametrize("mounted, advice", [
    (True, "sched:sched_process_fork"), (False, "sudo mount -t tracefs nodev /sys/kernel/tracing"),
])
def test_a_tracepoint_that_cannot_be_found_comes_with_advice(mounted, advice):
    result = run(*FOLDED, "-e", "sched:process_fork", "--", "true", status=1, prefix=with_tracefs(mounted))
    assert advice in result.stderr


@pytest.mark.parametrize("flags, status, message", [
    (("-p", "4194304"), 1, "no such process"),
    (("-t", "4194304"), 1, "no such thread"),
    (("-u", "no such user"), 1, "no user named"),
    (("-C", "8000"), 1, "offline"),
    (("-C", "1-"), 2, "list of CPUs"),
    (("-e", "cycels"), 2, "no event named 'cycels'"),
])
def test_a_wrong_target_or_event_is_refused_before_the_command_runs(flags, status, message, tmp_path):
    result = run(*FOLDED, *flags, "--", "touch", tmp_path / "ran", status=status)
    assert message in result.stderr
    assert not (tmp_path / "ran").exists()
