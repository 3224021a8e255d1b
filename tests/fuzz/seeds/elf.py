"""Small libraries of each class and byte order, with plain, compressed and split DWARF."""

from support.workloads import build

SMALL = ("-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,max-page-size=16,-z,norelro")


def seeds():
    variants = [("gcc", "-gz=zlib"), ("gcc", "-m32"), ("gcc", "-gsplit-dwarf"), ("clang", "-gsplit-dwarf"),
                ("aarch64-linux-gnu-gcc", "-s"), ("powerpc64-linux-gnu-gcc", "-ffreestanding")]
    return [build("plugin.c", *SMALL, flag, compiler=compiler).read_bytes() for compiler, flag in variants]
