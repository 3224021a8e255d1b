"""Debian's kernel as tests/vm/fetch-kernel unpacks it. A test that asks for a missing part skips."""

import re
import subprocess

import pytest

from support.product import CACHE

# Laid out as the root of a machine, so it serves as --symfs too.
ROOT = CACHE / "kernel"


def _need(part):
    if not (ROOT / f"{part}.done").exists():
        pytest.skip(f"the kernel's {part} package is not in {ROOT}: run tests/vm/fetch-kernel")


def image():
    _need("image")
    return next(ROOT.glob("boot/vmlinuz-*"))


def release():
    return image().name.removeprefix("vmlinuz-")


def vmlinux():
    _need("debug")
    return ROOT / "usr/lib/debug/boot" / f"vmlinux-{release()}"


def module(name):
    """The module as it is installed, without DWARF."""
    folder = ROOT / "lib/modules" / release()
    for line in (folder / "modules.dep").read_text().splitlines():
        path = folder / line.split(":")[0]
        if path.name.split(".")[0].replace("-", "_") == name:
            return path
    raise LookupError(f"no module {name} in {folder}")


def module_debug_file(name):
    _need("debug")
    path = ROOT / "usr/lib/debug" / module(name).relative_to(ROOT)
    return path.with_name(path.name.split(".")[0] + ".ko")


def source_dir():
    _need("source")
    return ROOT / "source"


def build_id(path):
    notes = subprocess.run(["readelf", "-n", path], capture_output=True, text=True, check=True)
    return re.search(r"Build ID: (\w+)", notes.stdout)[1]
