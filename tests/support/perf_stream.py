"""Makes the records of a piped perf.data: cpu-clock samples of x86_64 with stack copies."""

import struct

SAMPLE_TYPE = 0x1 | 0x2 | 0x4 | 0x80 | 0x1000 | 0x2000  # ip, tid, time, cpu, registers, stack
REGISTERS = 1 << 6 | 1 << 7 | 1 << 8  # bp, sp, ip
FROM_USER = 2


def record(kind: int, body: bytes = b"", misc: int = FROM_USER) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def _padded(text: str) -> bytes:
    encoded = text.encode()
    return encoded + bytes(8 - len(encoded) % 8)


def _trailer(pid: int, tid: int, time_ns: int) -> bytes:
    return struct.pack("<IIQQ", pid, tid, time_ns, 0)


def start(frequency_hz: int = 999, cpus: int = 1, arch: str = "x86_64") -> bytes:
    """The magic, the one event, and the machine."""
    flags = 1 << 10 | 1 << 18  # freq, sample_id_all
    attr = struct.pack("<IIQQQQQ32xQI4x", 1, 96, 0, frequency_hz, SAMPLE_TYPE, 0, flags, REGISTERS, 32768)
    name = _padded(arch)
    return (b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr)
            + record(80, struct.pack("<QI", 6, len(name)) + name)
            + record(80, struct.pack("<QII", 7, cpus, cpus)))


def exec_(pid: int, name: str, time_ns: int = 0) -> bytes:
    body = struct.pack("<II", pid, pid) + _padded(name) + _trailer(pid, pid, time_ns)
    return record(3, body, FROM_USER | 1 << 13)


def new_thread(pid: int, tid: int, time_ns: int = 0) -> bytes:
    return record(7, struct.pack("<IIIIQ", pid, pid, tid, pid, time_ns) + _trailer(pid, pid, time_ns))


def mmap(pid: int, span: range, path: str, build_id: bytes, time_ns: int = 0) -> bytes:
    """An executable mapping from the start of the file."""
    body = struct.pack("<IIQQQB3x20sII", pid, pid, span.start, len(span), 0, len(build_id), build_id, 5, 2)
    return record(10, body + _padded(path) + _trailer(pid, pid, time_ns), FROM_USER | 1 << 14)


def sample(pid: int, tid: int, cpu: int, time_ns: int, ip: int, stack: bytes) -> bytes:
    head = struct.pack("<QIIQQQQQQQ", ip, pid, tid, time_ns, cpu, 2, 0, 0x7FFF00000000, ip, len(stack))
    return record(9, head + stack + struct.pack("<Q", len(stack)))


def lost(count: int, time_ns: int) -> bytes:
    return record(2, struct.pack("<QQ", 0, count) + _trailer(0, 0, time_ns))


def end_of_round() -> bytes:
    return record(68, misc=0)
