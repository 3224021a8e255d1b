"""Our own pprof and another tool's."""

import gzip

from support.pprof import foreign_profile
from support.reports import FORMAT_1


def seeds() -> list[bytes]:
    stored = FORMAT_1.read_bytes()
    types = ["alloc_objects/count", "alloc_space/bytes", "cpu/nanoseconds"]
    samples = [([2, 2, 1], [1, 64, 0], ("pid", 7), ("cpu", "3")), ([3], [0, 0, 900])]
    return [stored, gzip.decompress(stored), foreign_profile(types, samples, (10, 5000), (12, 100))]
