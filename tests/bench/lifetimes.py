"""Whether memory follows what is alive: over a build farm, and as features open one debug file."""

import os
import re
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from bench.live_cost import SIZE, profiler_pid
from bench.measure import TUI_TOP, cost_of, cpu_so_far, show
from support import perf_stream
from support.farm import HOT, Farm, large_program
from support.product import CACHE, Stacks, wait_until
from support.terminal import Terminal

CEPH = CACHE / "ceph"


def farm() -> None:
    programs = Farm(large_program())
    peaks, named = [], []
    for count in (60, 600):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "farm.folded")
            command = programs.command(Path(folder), count)
            peaks.append(cost_of([TUI_TOP, "record", "-o", output, "--", *command]).peak_mib)
            named.append(len({stack[0] for stack in Stacks.parse(output.read_text()).through(HOT)}))
    show("peak memory for 60 and 600 programs", "{:.0f}, {:.0f} MiB".format(*peaks), "",
         f"{peaks[1] / peaks[0]:.2f} times; named: {named[0]}, {named[1]}",
         peaks[1] <= 1.5 * peaks[0] and named == [60, 600])


def fetch_ceph() -> tuple[Path, bytes]:
    """ceph-osd, whose debug file is 230 MB compressed, and its build ID."""
    program = CEPH / "usr/bin/ceph-osd"
    if not program.exists():
        CEPH.mkdir(parents=True, exist_ok=True)
        subprocess.run("apt-get -qq download ceph-osd ceph-osd-dbg && for d in *-dbg_*.deb ceph-osd_*.deb; "
                       "do dpkg-deb -x $d . && rm $d; done", shell=True, cwd=CEPH, check=True)
    return program, Farm(program).build_id


def recording_of(program: Path, build_id: bytes) -> bytes:
    """A sample in each of 40 methods of its OSD classes, since it cannot run without a cluster."""
    symbols = subprocess.run(["nm", "-D", "--defined-only", program], capture_output=True, text=True, check=True).stdout
    starts = [int(start, 16) for start in re.findall(r"^(\w+) T _ZN\d+(?:OSD|PG|BlueStore)", symbols, re.MULTILINE)]
    base = 0x5500_0000_0000
    samples = (perf_stream.sample(9, 9, 0, 10**6 * (1 + i), base + start + 8, struct.pack("<Q", 0))
               for i, start in enumerate(starts[::len(starts) // 40]))
    mapping = perf_stream.mmap(9, range(base, base + program.stat().st_size), str(program), build_id)
    return perf_stream.start() + perf_stream.exec_(9, "ceph-osd") + mapping + b"".join(samples)


def peak_once_idle(pid: int) -> int:
    def is_idle() -> bool:
        before = cpu_so_far(pid)
        time.sleep(2)
        return cpu_so_far(pid) - before < 0.05

    wait_until(is_idle, "the reading to end", timeout=900)
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def debug_file() -> None:
    with tempfile.NamedTemporaryFile() as recording:
        os.write(recording.fileno(), recording_of(*fetch_ceph()))
        with Terminal(TUI_TOP, "report", "--debug-dir", CEPH / "usr/lib/debug", recording.name, size=SIZE) as terminal:
            terminal.wait_for("samples")
            pid = profiler_pid(terminal)
            peaks = [peak_once_idle(pid)]
            for key in "ao":
                terminal.press(key)
                peaks.append(peak_once_idle(pid))
    show("ceph-osd's peak memory: no key, a, then o", "{}, {}, {} MiB".format(*peaks), "",
         f"{peaks[2] / peaks[0]:.2f} times", peaks[2] <= peaks[0] * 4 / 3)
