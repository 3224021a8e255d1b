"""Targets that reach beyond one process, which only a guest may be asked for."""

import re
from pathlib import Path

import pytest

from support.guest import AS_NOBODY
from support.kernel_stacks import has_in_order, require_hash_chain
from support.product import ROOMY_RINGS
from support.workloads import build

HALTS = ("native_safe_halt_[k]", "default_idle_[k]", "pv_native_safe_halt_[k]")


def programs(stacks):
    return {stack[0] for stack in stacks}


@pytest.fixture
def two_programs(guest, hasher):
    """kernel_hash as root on CPU 0, and split as nobody on CPU 1. Both have begun."""
    hashing = guest.start("taskset", "-c", 0, hasher, 600)
    splitting = guest.start(*AS_NOBODY, "taskset", "-c", 1, build("split.c"), 600)
    hashing.wait_for_output("hashing")
    guest.shell(f"until grep -qx split /proc/{splitting.pid}/comm; do sleep 0.1; done")
    return hashing, splitting


@pytest.mark.usefixtures("two_programs")
@pytest.mark.parametrize("flags", [("-a",), ()])
def test_the_whole_box_has_kernel_and_user_frames(guest, flags):
    stacks = guest.record(*flags, "-F", 300, "--duration", 1.5)
    require_hash_chain(stacks)
    stacks.require_chain("main", "common", "three_quarters", least=30)


@pytest.mark.usefixtures("two_programs")
@pytest.mark.parametrize("flags, wanted, unwanted", [
    (("-C", 0), "kernel_hash", "split"),
    (("-C", 1), "split", "kernel_hash"),
    (("-u", "nobody"), "split", "kernel_hash"),
])
def test_cpus_and_users(guest, flags, wanted, unwanted):
    seen = programs(guest.record(*flags, "-F", 300, "--duration", 0.5))
    assert wanted in seen and unwanted not in seen


def test_first_a_cgroup_is_refused_just_when_the_kernel_refuses_perf(guest):
    """Until some controller is switched on, as an init system does, Linux 6.1 finds no cgroup."""
    guest.run("mkdir", "-p", "/sys/fs/cgroup/early")
    peer = guest.run("perf", "record", "-o", "/tmp/early.data", "-e", "cpu-clock", "-a", "-G", "early", "true",
                     status=None)
    assert peer.returncode != 0 or not guest.run("uname", "-r").stdout.startswith("6.1.")
    ours = guest.tui_top("--stdio", "-G", "early", "--duration", 0.1, status=int(peer.returncode != 0))
    assert ("cgroup.subtree_control" in ours.stderr) == (peer.returncode != 0)


def test_a_cgroup(guest, hasher):
    group = Path("/sys/fs/cgroup/hashers")
    guest.run("mkdir", "-p", group)
    guest.write(group.parent / "cgroup.subtree_control", "+pids")
    guest.start(build("split.c"), 600)
    inside = guest.start("sh", "-c", f"echo $$ >{group}/cgroup.procs; exec {hasher} 600")
    inside.wait_for_output("hashing")
    profile = guest.shared / "cgroup.pb.gz"
    guest.tui_top("record", "-o", profile, *ROOMY_RINGS, "-G", group.name, "-F", 300, "--duration", 1.5)
    busy = re.search(r"([\d.]+) CPUs busy", guest.tui_top("report", profile).stdout)
    assert 0.1 < float(busy[1]) < 1.5, "it has one thread, and shares the CPUs with two more"
    stacks = guest.fold(profile)
    require_hash_chain(stacks)
    assert "split" not in programs(stacks)


def test_an_offline_cpu_is_skipped(guest, hasher):
    switch = "/sys/devices/system/cpu/cpu1/online"
    guest.write(switch, 0)
    guest.later(guest.write, switch, 1)
    require_hash_chain(guest.record("-a", "--", hasher, 0.3))
    assert "offline" in guest.tui_top("record", "-C", 1, "-o", "/tmp/none", status=1).stderr


@pytest.mark.parametrize("call_graph", ["dwarf", "none"])
def test_interrupt_work_counts_on_an_idle_cpu_and_the_idle_loop_does_not(guest, call_graph):
    """Packet steering has CPU 1, which runs no task, receive what CPU 0 sends."""
    steering = "/sys/class/net/lo/queues/rx-0/rps_cpus"
    guest.write(steering, 2)
    guest.later(guest.write, steering, 0)
    stacks = guest.record("-C", 1, "--call-graph", call_graph, "--", build("loopback_flood.c"), 1,
                          prefix=("taskset", "-c", 0))
    idle_task = stacks.where(lambda stack: stack[0].startswith("swapper"))
    assert idle_task.total() >= 20, stacks.show()
    assert not idle_task.where(lambda stack: stack[-1] in HALTS)
    if call_graph == "dwarf":
        chain = ("do_idle_[k]", "sysvec_call_function_single_[k]")
        assert idle_task.share(lambda stack: has_in_order(stack, *chain)) > 0.3, idle_task.show()


def test_a_tracepoint_counts_each_hit_with_its_stack(guest):
    stacks = guest.record("-e", "syscalls:sys_enter_write", "--", "dd", "if=/dev/zero",
                          "of=/dev/null", "bs=1", "count=50", "status=none")
    assert stacks.total() == 50, stacks.show()


def test_a_tracepoint_in_top(guest):
    table = guest.tui_top("--stdio", "-a", "-e", "sched:sched_switch",
                          "--percent-limit", 0, "--", "taskset", "-c", 0, "sleep", 0.5).stdout
    assert "sched:sched_switch" in table and "[k] __schedule" in table
    # The first CPU idles below boot code, which lies far from the rest of the text.
    assert "[k] start_kernel" in table and "[unknown module]" not in table


def test_a_mistyped_tracepoint(guest):
    result = guest.tui_top("--stdio", "-a", "-e", "sched:sched_swtich", status=None)
    assert result.returncode in (1, 2) and "sched_swtich" in result.stderr
