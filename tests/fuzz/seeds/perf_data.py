"""Small real recordings, one of each shape."""

import subprocess
import tempfile
from pathlib import Path

from support.workloads import build, need

SHAPES = [
    ["-g"],
    ["--call-graph", "dwarf,4608"],
    ["-z", "-g"],
    ["-e", "{cpu-clock,page-faults/period=40/}:S", "-d", "-R", "-I", "--sample-cpu", "--buildid-mmap"],
]


def seeds() -> list[bytes]:
    recordings = []
    with tempfile.TemporaryDirectory() as folder:
        for flags in SHAPES:
            for output in ("perf.data", "-"):
                command = [need("perf"), "record", "-q", "-N", "--no-bpf-event", "-F", "400", "-o", output,
                           *flags, "--", str(build("split.c")), "0.006"]
                piped = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
                recordings.append(piped or Path(folder, output).read_bytes())
    return recordings
