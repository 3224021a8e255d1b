"""Modules that come and go while they are sampled."""

import re
import signal
from pathlib import Path

import pytest

from support import kernel
from support.kernel_stacks import require_hash_chain
from support.product import PLAIN_TUI_TOP, Stacks, wait_until

UNKNOWN = "[unknown module]_[k]"
# The kernel hands freed addresses out again only after it has flushed them, first to a module of the same size.
REUSE_SCRIPT = """
base() { awk -v name=$1 '$1 == name { print $6 }' /proc/modules; }
old=$(base md4)
rmmod md4
for attempt in 1 2 3 4 5 6 7 8; do
    echo 1 >/proc/sys/vm/drop_caches
    sleep 0.5
    modprobe $module
    [ "$(base $module)" != "$old" ] || break
    rmmod $module
done
echo "md4 at $old, $module at $(base $module)" >&2
[ "$(base $module)" = "$old" ]
"""


@pytest.fixture(params=["tracepoints", "polling"])
def watching(request, guest):
    if request.param == "polling":
        guest.run("umount", "/sys/kernel/tracing")
        guest.later(guest.run, "mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing")


@pytest.fixture
def unloaded(guest, hasher):
    guest.run("modprobe", "-r", "md4", "wp512", "raid6_pq")


@pytest.mark.usefixtures("unloaded", "watching")
@pytest.mark.parametrize("names_from", ["file", "kallsyms"])
def test_a_late_module_is_named_from_its_first_sample(guest, hasher, names_from):
    if names_from == "kallsyms":
        guest.hide("/usr/lib/modules")
    script = f"insmod {kernel.module('md4')}; exec {hasher} 1"
    stacks = guest.record("--", "sh", "-ec", script)
    require_hash_chain(stacks)
    assert not stacks.through(UNKNOWN), stacks.through(UNKNOWN).show()


@pytest.mark.usefixtures("unloaded")
def test_init_code_is_named_and_never_mixed_with_the_rest(guest):
    """raid6_pq times its algorithms in its init function. Both sections start at offset 0."""
    folder = kernel.module_debug_file("raid6_pq").parent
    stacks = guest.record("--debug-dir", folder, "--", "sh", "-ec",
                          "modprobe raid6_pq; rmmod raid6_pq; modprobe raid6_pq; sleep 1")
    timing = stacks.where(lambda stack: any("gen_syndrome_[k]" in frame for frame in stack))
    assert timing.total() >= 5, stacks.show()
    chain = re.compile(r"do_one_initcall_\[k\];(raid6_init_\[k\];)?raid6_select_algo_\[.\];raid6_choose_gen_\[i\]")
    assert timing.share(lambda stack: chain.search(";".join(stack))) >= 0.95, timing.show()


def hash_until_shown(guest, viewer, program, algorithm, function):
    """A module that went before the viewer had read it would rightly have no names."""
    hashing = guest.start(program, 600, algorithm)
    row = re.compile(rf"(\d+) +{Path(program).name} +\[k\] {function}$", re.MULTILINE)
    wait_until(lambda: any(int(count) >= 50 for count in row.findall(viewer.look(0.3).stdout)),
               f"samples in {function}", timeout=120)
    hashing.end()


@pytest.mark.usefixtures("unloaded", "watching")
def test_a_module_at_a_freed_address_gets_its_own_names(guest, hasher):
    guest.shell(f"ln -sf {hasher} /tmp/first; ln -sf {hasher} /tmp/second")
    guest.write("/proc/sys/vm/drop_caches", 1)
    viewer = guest.start(PLAIN_TUI_TOP, "--stdio", "-a", "-F", 200, "-d", 0.5, "--window", "all", "-n",
                         "--no-children", "-s", "comm,symbol", "-E", 20, "-o", "/tmp/reuse.folded")
    viewer.wait_for_output("samples")
    guest.run("modprobe", "md4")
    module, driver = ("crc32_generic", "crc32-generic") if kernel.version() < (6, 17) \
        else ("crc32_cryptoapi", "crc32-lib")
    guest.later(guest.run, "rmmod", module, status=None)
    hash_until_shown(guest, viewer, "/tmp/first", "md4", "md4_update")
    guest.shell(f"module={module}; {REUSE_SCRIPT}")
    hash_until_shown(guest, viewer, "/tmp/second", driver, r"crc32_\w+")
    viewer.interrupt()
    stacks = Stacks.parse(guest.read("/tmp/reuse.folded"))
    first, second = (stacks.where(lambda s, name=name: s[0] == name) for name in ("first", "second"))
    require_hash_chain(first)
    assert second.through("crc32_update_[k]").total() >= 20, second.show()
    assert not [frame for stack in first for frame in stack if "crc32" in frame]
    assert not [frame for stack in second for frame in stack if "md4" in frame]


@pytest.mark.usefixtures("unloaded")
def test_a_module_that_was_gone_before_it_was_read(guest, hasher):
    recorder = guest.start(PLAIN_TUI_TOP, "record", "--format", "folded", "-o", "-", "-a",
                           "--call-graph", "fp", "--", "sh", "-c", "echo begun; exec sleep 600")
    recorder.wait_for_output("begun")
    recorder.send(signal.SIGSTOP)
    guest.shell(f"modprobe wp512; {hasher} 0.3 wp512; rmmod wp512")
    recorder.send(signal.SIGCONT)
    stacks = Stacks.parse(recorder.interrupt().stdout)
    hashing = stacks.where(lambda stack: stack[0] == "kernel_hash").through("hash_sendmsg_[k]")
    assert hashing.share(lambda stack: UNKNOWN in stack) > 0.5, hashing.show()
    assert not [frame for stack in hashing for frame in stack if "wp512" in frame]
