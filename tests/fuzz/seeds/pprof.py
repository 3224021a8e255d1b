"""Our own pprof and another tool's."""

import gzip

from support.pprof import foreign_profile, message
from support.reports import FORMAT_1


def probe_results() -> bytes:
    """One of each message, whose texts are the file's first strings."""
    value = message((1, 1), (2, 2), (3, 3), (4, message((1, 2), (2, 9))), (5, 2))
    hit = message((2, 5000), (3, 7), (4, 1), (5, 2), (6, 3))
    path = message((1, 2), (2, 1), (3, message((4, 1), (5, 3), (7, 2))), (3, message((1, 1), (3, 1))), (4, 2))
    return message((1100, message((1, 1), (3, 2), (4, 3), (5, 1), (11, 9), (12, value), (13, hit), (14, hit),
                                  (15, path), (17, 9), (25, 9), (35, message((1, 4), (2, 9), (3, 1))))))


def seeds() -> list[bytes]:
    stored = FORMAT_1.read_bytes()
    types = ["alloc_objects/count", "alloc_space/bytes", "cpu/nanoseconds"]
    samples = [([2, 2, 1], [1, 64, 0], ("pid", 7), ("cpu", "3")), ([3], [0, 0, 900])]
    return [stored, gzip.decompress(stored) + probe_results(),
            foreign_profile(types, samples, (10, 5000), (12, 100))]
