#!/usr/bin/python3
"""Writes the perf.data of a large box that does not exist, with stacks that really unwind."""

import argparse
import random
import re
import struct
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import perf_stream  # noqa: E402
from support.workloads import build  # noqa: E402

# As in workloads/synthetic.S, linked at the usual address.
FUNCTIONS, FUNCTION_BYTES, FRAME_BYTES, CALL_OFFSET, RETURN_OFFSET = 4096, 32, 128, 16, 18
IMAGE = range(0x400000, 0x440000)

SAMPLES_PER_SECOND = 8000  # tui-top's default for a whole box
THREADS_PER_PROCESS = 20
FIRST_PID = 1000
CALLEES = 4  # of each function that branches
SHARED_DEPTH, BRANCHING_DEPTH = 18, 12


@dataclass(frozen=True)
class Shape:
    """Each stack has 31 frames in a copy of 4 KiB. The stacks are used in turn."""

    samples: int = 80_000
    stacks: int = 10_000
    cpus: int = 128
    threads: int = 10_000

    @property
    def seconds(self) -> float:
        """How long a box at the default rate takes to produce it."""
        return self.samples / SAMPLES_PER_SECOND


class Program:
    """The code that the stacks run through."""

    def __init__(self) -> None:
        self.path = build("synthetic.S", "-nostdlib", "-static", "-no-pie", "-g0", "-Wl,--build-id")
        described = subprocess.run(["readelf", "-hn", self.path], env={"PATH": "/usr/bin:/bin"},
                                   text=True, capture_output=True, check=True).stdout
        fields = dict(re.findall(r"^ *([^:\n]+): +(\S+)$", described, re.MULTILINE))
        self.build_id = bytes.fromhex(fields["Build ID"])
        self.entry = int(fields["Entry point address"], 16)
        self.frames = [bytes(FRAME_BYTES - 8) + struct.pack("<Q", self.address(function) + RETURN_OFFSET)
                       for function in range(FUNCTIONS + 1)]
        self.trunk = b"".join(reversed(self.frames[:SHARED_DEPTH])) + bytes(2 * FRAME_BYTES)

    def address(self, function: int) -> int:
        return self.entry + function * FUNCTION_BYTES

    def stack(self, number: int) -> tuple[int, bytes]:
        """The number's digits choose a callee at each level, so each number gives another stack."""
        function, copy = SHARED_DEPTH, self.trunk
        for _ in range(BRANCHING_DEPTH):
            number, choice = divmod(number, CALLEES)
            copy = self.frames[function] + copy
            function = 1 + (function * CALLEES + choice) % FUNCTIONS
        return self.address(function) + CALL_OFFSET, copy


def pid_of(tid: int) -> int:
    return tid - (tid - FIRST_PID) % THREADS_PER_PROCESS


def write(output: BinaryIO, shape: Shape) -> None:
    """As perf does, it writes one CPU's samples after another's, in rounds."""
    program, chance = Program(), random.Random(1)
    output.write(perf_stream.start(max(SAMPLES_PER_SECOND // shape.cpus, 1), shape.cpus))
    for tid in range(FIRST_PID, FIRST_PID + shape.threads):
        if tid == pid_of(tid):
            output.write(perf_stream.exec_(tid, "synthetic"))
            output.write(perf_stream.mmap(tid, IMAGE, str(program.path), program.build_id))
        else:
            output.write(perf_stream.new_thread(pid_of(tid), tid))

    round_samples = 8 * shape.cpus
    for first in range(0, shape.samples, round_samples):
        for cpu in range(shape.cpus):
            for index in range(first + cpu, min(first + round_samples, shape.samples), shape.cpus):
                tid = FIRST_PID + chance.randrange(shape.threads)
                time_ns = 10**9 + index * 10**9 // SAMPLES_PER_SECOND
                ip, stack = program.stack(index % shape.stacks)
                output.write(perf_stream.sample(pid_of(tid), tid, cpu, time_ns, ip, stack))
        output.write(perf_stream.end_of_round())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in asdict(Shape()).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    write(sys.stdout.buffer, Shape(**vars(parser.parse_args())))


if __name__ == "__main__":
    main()
