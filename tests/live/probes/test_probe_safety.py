"""Probes count only their target, never harm it, and leave nothing behind."""

import os
import re
import signal
import subprocess
import uuid

import pytest

from support.probes import (HIT, TRACEFS, WITH_TRACEFS, hits, marked_line, needs_uprobes, obedient,
                            tracing, uprobes)
from support.product import record, run, wait_until
from support.workloads import build

pytestmark = needs_uprobes


def probe(*args, **options):
    return run("probe", *args, prefix=WITH_TRACEFS, **options)


def finish(tracer):
    tracer.send_signal(signal.SIGINT)
    output, said = tracer.communicate()
    assert tracer.returncode == 0, said
    return output


@pytest.fixture(name="event")
def unique_event():
    """A name that no other test uses. Whatever is left under it is removed."""
    name = f"e{uuid.uuid4().hex[:12]}"
    yield name
    if uprobes(name):
        probe("--del", f"{name}*")


@pytest.fixture(name="workload")
def running_workload(tmp_path):
    with obedient(tmp_path) as workload:
        yield workload


def test_only_the_target_counts_with_its_threads_and_children(workload, tmp_path):
    with obedient(tmp_path / "other", program=workload.program) as bystander, \
            tracing("-p", workload.pid, "--trace", "answer kind") as tracer:
        bystander.order("call", 50)
        workload.order("call", 8)
        workload.order("spread", 4)
        output = finish(tracer)
    assert hits(output) == ["answer kind=-512", *["answer kind=4096"] * 3] * 4
    found = [HIT.fullmatch(line) for line in output.splitlines()]
    assert {hit[2] for hit in found} == {"probe_calls"}
    assert found[0][3] == str(workload.pid) and len({hit[3] for hit in found}) == 3


def test_returns_survive_throws_and_deep_recursion(workload):
    with tracing("-p", workload.pid, "--trace", "thrown=throw_if_odd%return $retval",
                 "--trace", "deep=recurse%return $retval",
                 "--trace", "jumped=leave_by_jump%return") as tracer:
        workload.order("throw", 10)
        workload.order("recurse", 100)
        workload.order("jump")
        recorded = hits(finish(tracer))
    assert recorded == ["thrown retval=7"] * 5 + [f"deep retval={n + 1}" for n in range(100)] + \
        ["jumped"]


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "SEGV", "ABRT", "BUS", "QUIT", "TRAP"])
def test_a_signal_leaves_nothing(name, workload, event):
    number = signal.Signals[f"SIG{name}"]
    with tracing("-p", workload.pid, "--trace", f"{event}=answer",
                 prefix=("prlimit", "--core=0")) as tracer:
        assert len(uprobes(event)) == 1
        tracer.send_signal(number)
        tracer.communicate()
    assert not uprobes(event)
    assert (tracer.returncode == 0) == (name in ("INT", "TERM", "HUP"))
    workload.order("call", 1)


def test_a_background_job_keeps_its_probes_on_the_sigquit_that_it_ignores(workload):
    with tracing("-p", workload.pid, "--trace", "answer",
                 prefix=("env", "--ignore-signal=QUIT")) as tracer:
        tracer.send_signal(signal.SIGQUIT)
        workload.order("call", 3)
        assert hits(finish(tracer)) == ["answer"] * 3


def test_a_closed_pipe_the_duration_and_the_targets_exit_end_the_trace(workload, event):
    arguments = ("-p", workload.pid, "--trace", f"{event}=answer")
    with tracing(*arguments) as tracer:
        tracer.stdout.close()
        workload.order("call", 1)
        assert tracer.wait(60) == 0
    probe(*arguments, "--duration", "0.1")
    with tracing(*arguments) as tracer:
        workload.order("call", 1)
        workload.send("quit 0")
        assert hits(tracer.communicate(timeout=60)[0]) == [event]
    assert not uprobes(event)


def first_byte(workload, address):
    with open(f"/proc/{workload.pid}/mem", "rb", buffering=0) as memory:
        memory.seek(address)
        return memory.read(1)


def test_after_sigkill_probes_stop_at_once_and_only_they_are_swept(tmp_path, event):
    with obedient(tmp_path, "-no-pie") as workload:
        symbols = subprocess.check_output(["nm", workload.program], text=True)
        address = int(re.search(r"(\w+) T answer$", symbols, re.MULTILINE)[1], 16)
        original = first_byte(workload, address)
        probe("-x", workload.program, "--add", f"{event}_kept=nap")
        in_own_pid_namespace = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")
        with tracing("-x", workload.program, "--trace", f"{event}_live=recurse", "--", "cat",
                     prefix=in_own_pid_namespace, stdin=subprocess.PIPE) as neighbour:
            with tracing("-p", workload.pid, "--trace", f"{event}_killed=answer"):
                assert first_byte(workload, address) != original
            wait_until(lambda: first_byte(workload, address) == original, "the breakpoint to go")
            probe("--list")
            assert "can be deleted" in probe("--del", f"{event}_live", status=1).stderr
            assert sorted(re.findall(rf"{event}_(\w+)", str(uprobes(event)))) == ["kept", "live"]
            neighbour.communicate()
        assert len(uprobes(event)) == 1


def test_the_sites_that_the_kernel_takes_are_set(workload, event):
    # The kernel refuses a site whose semaphore differs from that of another probe there.
    place = probe("-x", workload.program, "-D", '"_Z10overloadedv"').stdout.split()[1]
    subprocess.run([*WITH_TRACEFS, "sh", "-c", f'echo "$0" >> {TRACEFS}/uprobe_events',
                    f"p:tests/{event} {place}(0x10)"], check=True)
    with tracing("-p", workload.pid, "--trace", "overloaded") as tracer:
        assert "only 1 of the 2 sites of overloaded are set" in tracer.said
        workload.order("overload")
        assert hits(finish(tracer)) == ["overloaded"]


def test_lost_hits_are_counted(tmp_path):
    # Unoptimized code starts with a push, which costs a probe least.
    with obedient(tmp_path, "-O0") as workload, \
            tracing("-p", workload.pid, "--trace", "answer") as tracer:
        tracer.send_signal(signal.SIGSTOP)
        workload.order("call", 200000)
        tracer.send_signal(signal.SIGCONT)
        tracer.send_signal(signal.SIGINT)
        output, said = tracer.communicate()
    seen, lost = map(int, re.search(r"(\d+) hits, (\d+) lost", said).groups())
    assert lost > 0 and seen == output.count("\n") and seen + lost == 200000


def test_a_deleted_program_with_a_space_in_its_name(tmp_path):
    with obedient(tmp_path, name="odd # name") as workload:
        assert "--trace" in probe("-x", workload.program, "-D", "answer", status=1).stderr
        workload.program.unlink()
        with tracing("-p", workload.pid, "--trace", "answer") as tracer:
            workload.order("call", 3)
            assert hits(finish(tracer)) == ["answer"] * 3


def test_symbols_alone_suffice_for_an_entry_and_a_return(tmp_path):
    with obedient(tmp_path, "-g0") as workload, \
            tracing("-p", workload.pid, "--trace", "in=answer kind=%di:s32",
                    "--trace", "out=answer%return $retval:s32") as tracer:
        workload.order("call", 1)
        assert hits(finish(tracer)) == ["in kind=-512", "out retval=-511"]


def test_an_offset_inside_an_instruction_is_refused(workload, event):
    for mode in ("--trace", "--add"):
        said = probe("-p", workload.pid, mode, f"{event}=answer+1", status=1).stderr
        assert "instruction" in said
    assert not uprobes(event)


def test_add_list_sample_and_delete(tmp_path, event):
    program = build("probe_values.c")
    point = marked_line("probe_values.c", "copied")
    arguments = ("-x", program, "--add", f"tests:{event}={point} value")
    assert len(probe(*arguments, "--dry-run").stdout.splitlines()) == 2
    assert not uprobes(event)

    assert probe(*arguments).stdout == f"tests:{event}\n"
    assert "exists already" in probe(*arguments, status=1).stderr
    listed = [line for line in probe("--list").stdout.splitlines() if event in line]
    assert len(listed) == 2
    for line in listed:
        assert re.fullmatch(rf"tests:{event} \(on copied:2 at \S*/{point} in \S+ with value\)", line)

    stacks = record("-e", f"tests:{event}", "-c", "1", "--", program, tmp_path / "expected",
                    prefix=WITH_TRACEFS)
    assert stacks.total() == 50
    stacks.require_chain("main", "two_copies", "copied_[i]", least=50)

    probe("--del", f"tests:{event[:-1]}*", "--dry-run")
    assert len(uprobes(event)) == 2
    assert probe("--del", f"tests:{event[:-1]}*").stdout == f"tests:{event}\n"
    assert not uprobes(event)


def test_a_mistake_in_one_addition_adds_none(event):
    probe("-x", build("probe_values.c"), "--add", f"{event}=scalars", "--add", "scalars missing",
          status=1)
    assert not uprobes(event)


def test_what_is_missing_is_reported_before_any_file_is_read(tmp_path):
    os.mkfifo(unreadable := tmp_path / "program")
    hidden = ("unshare", "--mount", "sh", "-c",
              f'umount -a -t tracefs,debugfs; mount -t tmpfs none {TRACEFS} && exec "$@"', "sh")
    said = run("probe", "-x", unreadable, "--trace", "main", prefix=hidden, status=1).stderr
    assert "cannot set probes" in said and "mount -t tracefs" in said
    assert run("probe", "-x", build("probe_values.c"), "-D", "scalars", prefix=hidden).stdout

    read_only = (*WITH_TRACEFS, "sh", "-c", f'mount -o remount,bind,ro {TRACEFS} && exec "$@"', "sh")
    assert "Mount tracefs for writing" in \
        run("probe", "-x", unreadable, "--add", "main", prefix=read_only, status=1).stderr
