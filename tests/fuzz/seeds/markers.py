"""A whole note, and operands as each architecture's assembler writes them."""

import struct

OPERANDS = [b"-4@%eax 1@%ah 8@-16(%rbp) 8f@8+table(%rip) -8@$-3 4@(%rax,%r8,4) 2@%r10w",
            b"8@x0 -4@[sp, 12] 8@[x1] -4@5 4@wzr", b"8@3 -4@16(31) -4@i7"]


def seeds() -> list[bytes]:
    description = struct.pack("<3Q", 0x1140, 0x2000, 0x4010) + b"shop\0order\0" + OPERANDS[0] + b"\0"
    return [struct.pack("<3I", 8, len(description), 3) + b"stapsdt\0" + description, *OPERANDS]
