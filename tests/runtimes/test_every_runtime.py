"""What holds for all three: a container with its own files, waits, and a probe's callers."""

import re
from collections import namedtuple
from pathlib import Path

import pytest

from support.probes import needs_uprobes, tracing
from support.product import SOURCE
from support.runtimes import (FOREVER, PROGRAMS, Recording, in_order, of_program, only_child, require_share, started)
from support.waiting import per_task

# `prefix` stands before the name of each of the program's functions. `call` is what its ask_kernel calls.
Program = namedtuple("Program", "command prefix call")

# The runtime is at /runtime, where nothing is outside.
IN_OWN_ROOT = """
root=$1 home=$2 source=$3 scratch=$4; shift 4
mount -t tmpfs root "$root"
for path in /usr /etc /dev /bin /lib /lib64 "$source" "$scratch"; do
    [ ! -e "$path" ] || { mkdir -p "$root$path" && mount --rbind "$path" "$root$path"; }
done
mkdir -p "$root/runtime" "$root/proc" "$root/tmp"
mount --bind "$home" "$root/runtime"
mount -t proc proc "$root/proc"
cd "$root"
/sbin/pivot_root . .
umount -l .
exec "$@"
"""


def python_program(python):
    return Program(python, "", "getppid")


def java_program(java):
    return Program((*java, "demo.Shares"), "demo.Shares.", "sched_yield")


def node_program(node):
    return Program((node, PROGRAMS / "shares.js"), "", "getppid")


def require_frames_in_own_root(program, folder):
    executable = Path(program.command[0]).resolve()
    (root := folder / "root").mkdir()
    scratch = program.command[program.command.index("-cp") + 1] if "-cp" in program.command else SOURCE
    with started("unshare", "--pid", "--mount", "--fork", "--kill-child", "sh", "-ec", IN_OWN_ROOT, "sh", root,
                 executable.parents[1], SOURCE, scratch, f"/runtime/bin/{executable.name}", *program.command[1:],
                 "busy", FOREVER) as process:
        stacks = Recording(only_child(process.pid), 0.6).stacks
    main, busy, heavy = (program.prefix + name for name in ("main", "busy", "heavy"))
    require_share(of_program(stacks).through(heavy), in_order("", main, busy, heavy), 0.97)


def require_frames_in_waits(program):
    with started(*program.command, "bursts", FOREVER) as process:
        stacks = Recording(process.pid, 0.5, "-e", "off-cpu", prefix=per_task()).stacks
    main, bursts, nap = (program.prefix + name for name in ("main", "bursts", "nap"))
    asleep = of_program(stacks.through("[sleeping]")).through(main)
    require_share(asleep, in_order("", main, bursts, nap), 0.9)


def callers_at_a_probe(program, *flags):
    """The first stack that reaches the program's main, leaf first."""
    with started(*program.command, "ask_kernel", FOREVER) as process:
        libc = re.search(r"/\S*/libc\.so\S*", Path(f"/proc/{process.pid}/maps").read_text())[0]
        with tracing("-x", libc, "--trace", program.call, "-g", *flags, "-p", process.pid) as tracer:
            stack = []
            for _ in range(20000):
                line = tracer.stdout.readline()
                if not line.startswith(" ") and program.prefix + "ask_kernel" in stack:
                    break
                stack = [*stack, line.strip()] if line.startswith(" ") else []
            tracer.terminate()
            tracer.communicate()
            assert tracer.returncode == 0
    return stack


def require_frames_at_a_probe(program):
    order = in_order(program.prefix + "ask_kernel", program.prefix + "main")
    everything, chosen = callers_at_a_probe(program), callers_at_a_probe(program, "--frames", "runtime")
    assert program.call in everything[0] and order(everything), everything
    assert program.call in chosen[0] and order(chosen) and len(chosen) < len(everything), chosen


class TestPython:
    def test_a_container_with_its_own_files(self, python, tmp_path):
        require_frames_in_own_root(python_program(python), tmp_path)

    def test_waits(self, python):
        require_frames_in_waits(python_program(python))

    @needs_uprobes
    def test_a_probe_s_callers(self, python):
        require_frames_at_a_probe(python_program(python))


@pytest.mark.xdist_group("java")
class TestJava:
    def test_a_container_with_its_own_files(self, java, tmp_path):
        require_frames_in_own_root(java_program(java), tmp_path)

    def test_waits(self, java):
        require_frames_in_waits(java_program(java))

    @needs_uprobes
    def test_a_probe_s_callers(self, java):
        require_frames_at_a_probe(java_program(java))


class TestNode:
    def test_a_container_with_its_own_files(self, node, tmp_path):
        require_frames_in_own_root(node_program(node), tmp_path)

    def test_waits(self, node):
        require_frames_in_waits(node_program(node))

    @needs_uprobes
    def test_a_probe_s_callers(self, node):
        require_frames_at_a_probe(node_program(node))
