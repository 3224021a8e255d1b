"""The command of the systemd unit, with no more rights than the unit gives it."""

import re
import shlex

from support.guest import AS_NOBODY
from support.product import SOURCE
from support.workloads import build

UNIT = (SOURCE / "doc" / "tui-top.service.in").read_text()


def setting(name):
    return shlex.split(re.search(rf"(?m)^{name}=(.*)", UNIT)[1])


def test_it_names_the_kernel_and_a_deleted_library_of_another_user(guest):
    guest.sysctl(perf_event_paranoid=2, kptr_restrict=1)
    guest.shell("mkdir -m 700 /tmp/private; cp /lib/x86_64-linux-gnu/libc.so.6 /tmp/private; mkdir -m 777 /tmp/state")
    guest.later(guest.shell, "rm -r /tmp/private /tmp/state")
    target = guest.start("env", "LD_LIBRARY_PATH=/tmp/private", build("split.c"), 600)
    guest.shell(f"until grep -q 'r-xp.*private' /proc/{target.pid}/maps; do sleep 0.1; done; rm /tmp/private/*")

    rights = ",".join(f"+{name.removeprefix('CAP_').lower()}" for name in setting("AmbientCapabilities"))
    as_service = ("env", "-C", "/tmp/state", *AS_NOBODY, "--no-new-privs", f"--inh-caps={rights}",
                  f"--ambient-caps={rights}")
    guest.tui_top(*setting("ExecStart")[1:-1], "--keep", 2, "-F", 199, "--duration", 1, prefix=as_service)
    stacks = guest.fold(guest.shell("ls /tmp/state/tui-top-*.pb.gz").stdout.strip())
    stacks.require_chain("main", "common", "three_quarters", least=10)
    assert stacks.through("three_quarters").through("__libc_start_main").total() >= 10, stacks.show()
    assert any(frame.startswith("asm_") for stack in stacks for frame in stack), stacks.show()
