"""A function that is loaded and then moved."""

import struct


def seeds():
    def record(kind, body):
        return struct.pack("<IIQ", kind, 16 + len(body), 5) + body

    return [struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 7, 1, 0)
            + record(0, struct.pack("<2I4Q", 7, 7, 0x1000, 0x1000, 1, 1) + b"work\0\xc3")
            + record(1, struct.pack("<2I5Q", 7, 7, 0x2000, 0x1000, 0x2000, 1, 1)) + record(3, b"")]
