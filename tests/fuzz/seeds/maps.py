"""A real maps file, and one whose mappings overlap."""

from pathlib import Path


def seeds() -> list[bytes]:
    overlapping = b"1000-9000 r-xp 0 fe:01 7 /a\n3000-4000 rwxp 0 00:00 0 \n2000-a000 r-xp 0 1:1 1 /b\n"
    return [Path("/proc/self/maps").read_bytes(), overlapping]
