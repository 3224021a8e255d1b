"""gperftools' CPU, heap and contention profiles."""

import struct

MAP = b"00400000-00500000 r-xp 00001000 08:01 17 /none/shop\n00600000-00700000: /none/libc.so.6\n"
WORDS = [0, 3, 0, 10000, 0, *[1, 3, 0x400010, 0x6005b0, 0x400101] * 32, 2, 1, 0x400020, 0, 1, 0]


def seeds() -> list[bytes]:
    return [
        *(struct.pack(f"{order}{len(WORDS)}{width}", *WORDS) + MAP for order, width in ("<Q", ">I")),
        b"heap profile: 3: 3072 [ 5: 5120] @ heap_v2/524288\n 3: 3072 [ 5: 5120] @ 0x400011\nMAPPED_LIBRARIES:\n" + MAP,
        b"--- contention\ncycles/second = 2000000000\nsampling period = 10\n500 2 @ 0x400011 0x400101\n" + MAP,
    ]
