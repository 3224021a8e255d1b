"""Recordings from other processors, kernels and releases of perf."""

import os
import re
import struct
import subprocess

import pytest

from support import perf_events, perf_stream
from support.perf_events import FROM_KERNEL, KERNEL, USER, USER_DEFERRED, Stream
from support.product import Stacks, environment, run
from support.reports import folded, report
from support.workloads import build, need

KERNEL_IP = 0xFFFFFFFF81000100


def headings(content, *args):
    """Each table's event and number of samples."""
    found = re.findall(r"^# (\d+) samples of (.*?), \d+ lost", report(content, *args)[0].decode(), re.MULTILINE)
    return [(name, int(count)) for count, name in found]


def stacks_of(stream, *args):
    """Without the command's name and the mark of a stack that does not reach its root."""
    stacks = Stacks.parse(folded(stream.finish(), "--no-inline", *args))
    return {tuple(frame for frame in stack[1:] if frame != "[truncated]"): count for stack, count in stacks.items()}


def perf_record(folder, *args):
    subprocess.run([need("perf"), "record", "-q", "-N", "--no-bpf-event", "-o", folder / "perf.data",
                    *map(str, args)], env=environment(HOME=folder), stdout=subprocess.DEVNULL, check=True)
    return folder / "perf.data"


@pytest.mark.parametrize("spelling, joined", [
    ("cpu_{}/cycles/P", "cycles:P"), ("cpu_{}/cycles:ppp/", "cycles:ppp"), ("cpu_{}/cycles/", "cycles"), ("", "cycles"),
])
def test_the_kinds_of_core_of_a_hybrid_processor_are_one_event(spelling, joined):
    stream = Stream()
    atom, core = (stream.event(spelling.format(kind), config=pmu << 32) for kind, pmu in (("atom", 7), ("core", 4)))
    other = stream.event("cpu_core/instructions/", config=4 << 32 | 1)
    for event in (atom, core, core, other):
        stream.sample(stream.inside("common"), event=event)
    assert headings(stream.finish()) == [(joined, 3), ("cpu_core/instructions/", 1)]


def test_the_leaf_is_the_precise_address_wherever_the_interrupt_came():
    stream = Stream()
    stream.event("cycles:pp")
    common, callee, sibling = map(stream.inside, ("common", "three_quarters", "one_quarter"))
    main = stream.after_call("main")
    stream.sample(common + 1, (USER, common, main))
    stream.sample(common, (USER, callee, stream.after_call("common"), main))
    stream.sample(sibling, (USER, callee, stream.after_call("common"), main))
    assert stacks_of(stream) == {("main", "common"): 2, ("main", "common", "one_quarter"): 1}


def test_time_in_a_virtual_machine_is_shown_under_the_thread_that_runs_it():
    stream = Stream()
    stream.event("cycles")
    chain = (USER, stream.inside("common"), stream.after_call("main"))
    stream.sample(stream.inside("one_quarter"), chain, mode=perf_events.FROM_GUEST_KERNEL)
    assert stacks_of(stream) == {("main", "common", "[virtual machine]_[k]"): 1}


def test_a_deferred_user_stack_joins_the_samples_of_its_own_thread_and_call():
    stream = Stream()
    stream.event("cycles")
    for tid, cookie in ((7, 11), (7, 11), (8, 12), (9, 13)):
        stream.sample(KERNEL_IP, (KERNEL, KERNEL_IP, USER_DEFERRED, cookie), mode=FROM_KERNEL, tid=tid)
    stream.deferred_chain(12, (stream.inside("one_quarter"), stream.after_call("common")), tid=8)
    stream.deferred_chain(11, (stream.inside("common"), stream.after_call("main")))
    stream.deferred_chain(14, (stream.inside("main"),), tid=9)
    users = {stack[:-1]: count for stack, count in stacks_of(stream).items()}
    assert users == {("main", "common"): 2, ("common", "one_quarter"): 1, (): 1}
    assert "lacks the deferred user stack of 1 sample" in report(stream.finish())[1]


@pytest.mark.parametrize("naming", [
    perf_events.tracing_data("sched", "sched_switch", 0x531),
    perf_stream.record(65, struct.pack("<Q", 0x531) + perf_events.padded("sched:sched_switch")),
], ids=["formats", "before-perf-3.12"])
def test_a_piped_tracepoint_has_its_name(naming):
    stream = Stream()
    stream.event(kind=perf_events.TRACEPOINT, config=0x531)
    stream.head += naming
    stream.sample(stream.inside("main"))
    assert headings(stream.finish()) == [("sched:sched_switch", 1)]


def test_an_architecture_that_cannot_be_unwound_keeps_its_leaves_and_chains():
    stream = Stream(arch="riscv64")
    stream.event("cycles")
    stream.sample(stream.inside("one_quarter"))
    stream.sample(stream.inside("common"), (USER, stream.inside("common"), stream.after_call("main")))
    assert stacks_of(stream) == {("one_quarter",): 1, ("main", "common"): 1}
    assert "stacks from riscv64 cannot be unwound" in report(stream.finish())[1]


def test_a_group_that_its_leader_samples_gives_every_member_its_counts(tmp_path):
    path = perf_record(tmp_path, "-e", "{page-faults/period=100/,minor-faults}:uS", build("page_toucher.c"), 3000)
    tables = run("report", path, "--no-children", "-n", "-s", "symbol", "-E", 1).stdout.split("\n\n#")
    assert len(tables) == 2 and "of minor-faults" in tables[1]
    for table in tables:
        share, count = re.search(r"([\d.]+)% +(\d+) +\[\.\] touch_pages", table).groups()
        assert float(share) > 85 and 28 <= int(count) <= 31


def test_the_vdso_has_names_without_a_build_id_but_only_in_the_same_boot(tmp_path):
    path = perf_record(tmp_path, "-e", "cpu-clock:u", "--buildid-mmap", build("chains.c"), 0.2, "vdso")
    assert "__vdso_" in run("report", path).stdout
    os.utime(path, (1, 1))
    assert "__vdso_" not in run("report", path).stdout
