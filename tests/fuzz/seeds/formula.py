"""Two inputs, then each operation of DWARF's stack machine on them."""


def seeds() -> list[bytes]:
    return [bytes([2, *range(240, 256), 0, 0, 0, 1, operation, 3]) for operation in [*range(0x10, 0x30), 0xa8]]
