"""Makes a piped perf.data with several events and the kernel's call chains, as other machines write it."""

import re
import struct
import subprocess

from support.perf_stream import FROM_USER, record
from support.workloads import build

# ip, tid, time, call chain, period and identifier
SAMPLE_TYPE = 0x1 | 0x2 | 0x4 | 0x20 | 0x100 | 0x10000
FROM_KERNEL, FROM_GUEST_KERNEL = 1, 4
KERNEL, USER, USER_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
HARDWARE, SOFTWARE, TRACEPOINT = 0, 1, 2
PID, BASE = 7, 0x400000


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


class Stream:
    """One process that maps the workload `split`. Events are numbered from 1, as they are added."""

    def __init__(self, arch="x86_64"):
        self.program = build("split.c", "-no-pie", "-fno-omit-frame-pointer")
        symbols = subprocess.check_output(["nm", self.program], text=True).splitlines()
        self.addresses = {line.split()[2]: int(line.split()[0], 16) for line in symbols if line[0] != " "}
        self.events, self.time_ns, self.body = 0, 0, b""
        self.head = b"PERFILE2" + struct.pack("<Q", 16) + record(80, struct.pack("<QI", 6, len(padded(arch)))
                                                                 + padded(arch))

    def inside(self, function):
        return self.addresses[function] + 4

    def after_call(self, function):
        """A return address in the function."""
        listing = subprocess.check_output(["objdump", f"--disassemble={function}", self.program], text=True)
        return int(re.search(r"\tcall .*\n *(\w+):", listing)[1], 16)

    def event(self, name=None, kind=HARDWARE, config=0):
        self.events += 1
        flags = 1 << 10 | 1 << 18  # freq, sample_id_all
        self.head += record(64, struct.pack("<IIQQQQQ48xQ", kind, 96, config, 4000, SAMPLE_TYPE, 0, flags, self.events))
        if name:
            self.head += record(78, struct.pack("<QQ", 2, self.events) + padded(name))
        return self.events

    def side_record(self, kind, body, tid=PID, misc=FROM_USER):
        self.time_ns += 1000
        return record(kind, body + struct.pack("<IIQQ", PID, tid, self.time_ns, 1), misc)

    def sample(self, ip, chain=(), *, event=1, period=1, mode=FROM_USER, pid=PID, tid=PID):
        self.time_ns += 250_000
        fields = struct.pack("<QQIIQQQ", event, ip, pid, tid, self.time_ns, period, len(chain))
        self.body += record(9, fields + struct.pack(f"<{len(chain)}Q", *chain), mode)

    def deferred_chain(self, cookie, chain, tid=PID):
        self.body += self.side_record(22, struct.pack(f"<QQ{len(chain)}Q", cookie, len(chain), *chain), tid)

    def finish(self):
        self.time_ns = -1000
        name = self.side_record(3, struct.pack("<II", PID, PID) + padded("split"))
        mapping = self.side_record(1, struct.pack("<IIQQQ", PID, PID, BASE, 0x10000, 0) + padded(str(self.program)))
        return self.head + name + mapping + self.body


def tracing_data(system, name, number):
    """perf's copy of one tracepoint's format, as a record and what follows it."""
    def sized(text):
        return struct.pack("<Q", len(text)) + text

    data = (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096)
            + b"header_page\0" + sized(b"page") + b"header_event\0" + sized(b"event")
            + struct.pack("<II", 0, 1) + system.encode() + b"\0" + struct.pack("<I", 1)
            + sized(f"name: {name}\nID: {number}\nformat:\n".encode()))
    data += bytes(-len(data) % 8)
    return record(66, struct.pack("<II", len(data), 0)) + data
