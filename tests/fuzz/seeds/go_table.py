"""A table of one function, in each layout."""

import struct


def table(magic: int, word: str) -> bytes:
    old = magic == 0xFFFFFFFA
    entry = word if old else "I"
    names, unit_files, file_names, values = b"main.main\0", bytes(4), b"main.go\0", b"\0\x02\x10\x10\x10\0"
    index_bytes = struct.calcsize(f"<3{entry}")
    functions = struct.pack(f"<4{entry}10I", 0, index_bytes, 32, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0)
    parts = [names, unit_files, file_names, values, functions]
    counts = [1, 1] if old else [1, 1, 0x401000]
    layout = f"<IHBB{len(counts) + len(parts)}{word}"
    offsets = [struct.calcsize(layout) + sum(map(len, parts[:i])) for i in range(len(parts))]
    return struct.pack(layout, magic, 0, 1, struct.calcsize(word), *counts, *offsets) + b"".join(parts)


def seeds() -> list[bytes]:
    return [table(magic, word) for magic in (0xFFFFFFFA, 0xFFFFFFF0, 0xFFFFFFF1) for word in "IQ"]
