"""Waiting and wall time, held against the workload's own clock."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.guest import AS_NOBODY
from support.product import TUI_TOP, Stacks, environment, record, run
from support.waiting import MARKS, own_clock, per_task, scene, under, user_part
from support.workloads import build, need

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="samples at a switch need root")


def record_scene(event, name, seconds, *args):
    stacks = record("-e", event, *args, "--", build("waiting.c"), name, seconds, prefix=per_task())
    return stacks, own_clock(stacks.notes)


def in_main_thread(stacks):
    """Without the child of vfork, which has its parent's frames."""
    return stacks.where(lambda stack: not ("spawn" in stack and "nanosleep" in stack))


def assert_waited(stacks, clock, function):
    """A call also runs, for as long as the machine makes it, so its wait lies between two figures."""
    asked = {"nap": 10000, "doze": 40000, "spawn": 30000}[function] * clock["rounds"]
    assert 0.95 * asked <= under(in_main_thread(stacks), function).total() <= 1.01 * clock[function], stacks.show()


def fold(path, *args):
    return Stacks.of_run(run("report", path, "--format", "folded", "-o", "-", *args))


def test_off_cpu_time_is_that_of_the_programs_clock():
    stacks, clock = record_scene("off-cpu", "mixed", 1)
    assert all(stack[-1] in MARKS for stack in stacks), stacks.show()
    for function, mark in ("nap", "[sleeping]"), ("doze", "[sleeping]"), ("spawn", "[uninterruptible]"):
        assert_waited(stacks, clock, function)
        assert under(in_main_thread(stacks), function, mark).total() >= 5000 * clock["rounds"], stacks.show()
    longest = under(stacks, "doze", "[sleeping]").most_common(1)[0][0]
    assert re.search(r";mixed;doze;usleep;nanosleep;clock_nanosleep;(\w*syscall_cancel\w*;)*\[sleeping\]$",
                     ";".join(user_part(longest))), longest
    assert [frame for frame in longest if not frame.endswith("_[i]")][-2] == "schedule_[k]"


def test_wall_time_is_all_of_it():
    stacks, clock = record_scene("wall", "mixed", 1)
    for function in "nap", "doze", "compute", "spawn":
        # Time on the CPU goes by samples, a millisecond at a time.
        assert under(in_main_thread(stacks), function).total() == pytest.approx(clock[function], rel=0.1, abs=30000)
    assert under(stacks, "compute").where(lambda stack: stack[-1] not in MARKS).total() >= 25000


def test_waiting_for_a_cpu_is_told_from_sleep():
    stacks, clock = record_scene("off-cpu", "crowded", 0.5)
    assert under(stacks, "compute", "[runnable]").total() == pytest.approx(clock["compute"], rel=0.05)
    assert not under(stacks, "compute", "[sleeping]")


def test_long_waits_are_exact_among_a_storm_of_short_ones():
    stacks, clock = record_scene("wall", "storm", 1)
    # A busy machine may allow it too few switches for that.
    assert "estimated from one in" in stacks.notes or clock["hertz"] < 30000
    assert under(stacks, "long_pause").total() == pytest.approx(clock["long_pause"], rel=0.05), stacks.show()
    main_thread = stacks.where(lambda stack: stack[0] == "waiting")
    assert 0.95 < main_thread.total() / (clock["long_pause"] + clock["rally"]) < 1.5, "with its start and its exit"
    assert under(stacks, "rally").total() > 0.5 * clock["rally"], stacks.show()


def test_a_mutex_is_woken_by_its_holder_with_the_holders_stack():
    stacks, clock = record_scene("off-cpu", "contended", 1, "--wakers")
    assert under(stacks, "update").total() == pytest.approx(clock["update"], rel=0.05)
    asleep = under(stacks, "update", "[sleeping]")
    woken = asleep.where(lambda stack: re.search(
        r"pthread_mutex_lock;.*;\[sleeping\];\[woken by flusher\];_*clone3?;.*;flush_all;\w*pthread_mutex_unlock",
        ";".join(stack)))
    assert woken.total() > 0.9 * asleep.total(), asleep.show()


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-fno-omit-frame-pointer", "-static"), ("-m32", "-O0"),
                                   ("-fno-omit-frame-pointer", "-fstack-clash-protection")],
                         ids=" ".join)
def test_threads_that_were_asleep_before_have_whole_stacks(flags):
    with scene("asleep", *flags) as process:
        stacks = record("-e", "off-cpu", "-p", process.pid, "--duration", 0.5, prefix=per_task())
    expected = {
        "server": (("serve", "read_request"), "vfs_read_[k]", "[sleeping]"),
        "sized": (("serve_sized", "read_sized"), "vfs_read_[k]", "[sleeping]"),
        "flusher": (("keep_flushing", "flush_all"), "do_futex_[k]", "[sleeping]"),
        "hung": (("hang", "spawn"), "kernel_clone_[k]", "[uninterruptible]"),
    }
    for name, (callers, in_kernel, mark) in expected.items():
        (stack, spent), = stacks.where(lambda stack, n=name, m=mark: (stack[0], stack[-1]) == (n, m)).items()
        assert in_kernel in stack
        assert spent == pytest.approx(500000, rel=0.05), "only time inside the run counts"
        # vfork keeps its return address in a register, which /proc gives of 64-bit programs only.
        if name != "hung" or "-m32" not in flags:
            assert user_part(stack)[3:5] == callers and "[truncated]" not in stack, stack


def test_without_privileges_durations_are_exact_and_long_waits_have_stacks():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        program, workload = (shutil.copy(path, folder) for path in (TUI_TOP, build("waiting.c")))
        result = subprocess.run([*AS_NOBODY, *per_task_as_nobody(folder), program, "record", "-e", "wall", "-o", "-",
                                 "--format", "folded", "--", workload, "storm", "0.3"],
                                env=environment(), cwd=folder, capture_output=True, text=True, check=True)
    stacks, clock = Stacks.of_run(result), own_clock(result.stderr)
    assert under(stacks, "long_pause").total() == pytest.approx(clock["long_pause"], rel=0.05), stacks.show()
    assert stacks.where(lambda stack: stack[0] == "waiting").total() >= 0.95 * (clock["long_pause"] + clock["rally"])
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    assert ("no kernel stacks" in result.stderr) == (paranoia >= 2)


def per_task_as_nobody(folder):
    return [shutil.copy(path, folder) for path in per_task()]


def test_a_saved_profile_keeps_its_waits(tmp_path):
    saved, folded = tmp_path / "both.pb.gz", tmp_path / "waits.folded"
    result = run("record", "--off-cpu", "--wakers", "-o", saved, "--", build("waiting.c"), "contended", 0.5,
                 prefix=per_task())
    spent = own_clock(result.stdout)["update"]
    waits = fold(saved, "-e", "off-cpu")
    assert under(waits, "update").total() == pytest.approx(spent, rel=0.05)
    assert not any(frame in MARKS for stack in fold(saved) for frame in stack), "CPU time stays the first event"

    raw = subprocess.run([need("/usr/bin/go"), "tool", "pprof", "-raw", saved], capture_output=True, text=True,
                         check=True).stdout
    assert "off-cpu/nanoseconds" in raw and "[woken by flusher]" in raw

    run("report", saved, "-e", "off-cpu", "-o", folded)
    assert fold(folded) == waits
    for source in (saved, "-e", "off-cpu"), (folded,):
        text = run("report", *source, "--stdio", "--no-children", "--comms", "waiting,flusher").stdout
        assert {"update", "write_out"} <= set(re.findall(r"^ +[\d.]+% .*\] (\w+)$", text, re.MULTILINE)), text
        assert "schedule" not in text
    no_kernel = fold(saved, "-e", "off-cpu", "-K")
    assert no_kernel.total() == pytest.approx(waits.total(), abs=len(waits))
    assert not any(frame.endswith("_[k]") for stack in no_kernel for frame in stack)


def test_a_recording_of_switches_is_read_as_waiting_time(tmp_path):
    def perf_record(name, *args):
        script = 'mount -t tracefs nodev /sys/kernel/tracing; exec "$@"'
        command = ["unshare", "-m", "sh", "-c", script, "sh", need("perf"), "record", "-qN", "-m", "2048",
                   "-o", tmp_path / name, "-e", "sched:sched_switch", *args]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    clock = own_clock(perf_record("switches.data", "--switch-events", "--call-graph", "dwarf", "--",
                                  build("waiting.c"), "mixed", "0.5"))
    stacks = in_main_thread(fold(tmp_path / "switches.data", "-e", "off-cpu"))
    assert_waited(stacks, clock, "doze")
    assert_waited(stacks, clock, "spawn")
    assert under(stacks, "spawn", "[uninterruptible]").total() >= 25000
    counted = fold(tmp_path / "switches.data")
    assert counted.total() < 2000 and "-e off-cpu" in counted.notes

    perf_record("samples.data", "--", "sleep", "0.01")
    assert "--switch-events" in run("report", tmp_path / "samples.data", "-e", "off-cpu", status=1).stderr
