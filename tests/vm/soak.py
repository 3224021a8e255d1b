#!/usr/bin/python3
"""Records the whole guest while modules come and go and a CPU goes offline and online.

It fails unless memory levels off, descriptors do not grow, every module keeps its own names, and
the samples shown and lost add up to those taken.
"""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.guest import Guest  # noqa: E402
from support.product import PLAIN_TUI_TOP  # noqa: E402
from support.workloads import build  # noqa: E402

# Each is the name of a module and of its hash, and is in the names of its functions alone.
MODULES = ("md4", "rmd160", "wp512")
# A clock's samples cannot be counted from outside, but those of a tracepoint can.
COUNTED_EVENT = "syscalls:sys_enter_sync_file_range"
CALLS_PER_ROUND = 50
CPU_SWITCH = "/sys/devices/system/cpu/cpu1/online"
MOST_GROWTH = 1.25  # of memory, over the second half


def churn(guest, hasher):
    for module in MODULES:
        guest.shell(f"""modprobe {module}; ln -sf {hasher} /tmp/{module}
            /tmp/{module} 0.3 {module}; rmmod {module}
            echo 1 >/proc/sys/vm/drop_caches""")
    guest.write(CPU_SWITCH, 0)
    guest.run(build("counted_calls.c"), CALLS_PER_ROUND)
    guest.write(CPU_SWITCH, 1)


def usage(guest, pid):
    """Resident KiB and open descriptors."""
    resident = int(re.search(r"VmRSS:\s+(\d+)", guest.read(f"/proc/{pid}/status"))[1])
    return resident, len(guest.run("ls", f"/proc/{pid}/fd").stdout.split())


def check_counts(guest, saved, summary, rounds):
    samples, lost = map(int, re.search(r"(\d+) samples, (\d+) lost", summary).groups())
    table = guest.tui_top("report", saved, "--stdio", "-n", "-s", "cpu", "--no-children",
                          "--percent-limit", 0).stdout
    clock, counted = (sum(map(int, re.findall(r"^ *[\d.]+% +(\d+)", part, re.MULTILINE)))
                      for part in table.rsplit(COUNTED_EVENT, 1))
    taken = rounds * CALLS_PER_ROUND
    print(f"{samples} samples, {lost} lost; {counted} of {taken} tracepoint hits")
    assert clock + counted == samples, table
    assert counted <= taken <= counted + lost


def check_names(stacks):
    for module in MODULES:
        own = stacks.where(lambda stack, module=module: stack[0] == module)
        hashing = own.through("hash_sendmsg_[k]")
        named = hashing.share(lambda stack, module=module: module in stack[-1])
        unknown = hashing.share(lambda stack: "[unknown module]_[k]" in stack)
        print(f"{module}: {hashing.total()} samples, {named:.0%} in it, {unknown:.0%} unknown")
        others = "|".join(other for other in MODULES if other != module)
        assert named > 0.5 and not hashing.where(lambda s, o=others: re.search(o, ";".join(s)))


def soak(guest, seconds):
    hasher, saved = build("kernel_hash.c"), guest.shared / "soak.pb.gz"
    recorder = guest.start(PLAIN_TUI_TOP, "record", "-a", "-e", "cpu-clock", "-e",
                           COUNTED_EVENT, "-o", saved, "--", "sh", "-c", "echo begun; exec sleep inf")
    recorder.wait_for_output("begun")
    began, readings = time.monotonic(), []
    while time.monotonic() < began + seconds or len(readings) < 4:
        churn(guest, hasher)
        readings.append(usage(guest, recorder.pid))
        print(f"{time.monotonic() - began:6.0f} s {readings[-1][0]:8} KiB {readings[-1][1]:4} fds",
              flush=True)
    check_counts(guest, saved, recorder.interrupt().stderr, len(readings))
    check_names(guest.fold(saved))

    earlier, (resident, descriptors) = readings[:len(readings) // 2], readings[-1]
    assert resident <= MOST_GROWTH * max(kib for kib, _ in earlier), "memory keeps growing"
    # A file that is sampled for the first time stays open, so a few more can come late.
    assert descriptors <= max(count for _, count in earlier) + 8, "descriptors keep growing"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    seconds = parser.parse_args().seconds
    if reason := Guest.why_not():
        sys.exit(reason)
    with tempfile.TemporaryDirectory() as shared, Guest(shared) as guest, guest.scope():
        soak(guest, seconds)
    print("passed")


if __name__ == "__main__":
    main()
