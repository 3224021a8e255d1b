"""A package with each version of the index."""

import subprocess

from support.workloads import build, need


def seeds():
    found = []
    for version in ("-gdwarf-4", "-gdwarf-5"):
        split = build("plugin.c", "-c", "-gsplit-dwarf", version, compiler="clang", name="plugin.o").with_suffix(".dwo")
        subprocess.run([need("llvm-dwp"), split, "-o", split.with_suffix(".dwp")], check=True)
        found.append(split.with_suffix(".dwp").read_bytes())
    return found
