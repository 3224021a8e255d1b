"""Debian's kernels as tests/vm/fetch-kernel unpacks them. A test that asks for a missing part skips."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.product import CACHE


class Kernel:
    def __init__(self, root):
        # Laid out as the root of a machine, so it serves as --symfs too.
        self.root = Path(root)

    def why_missing(self, part):
        """None if the part is there."""
        if (self.root / f"{part}.done").exists():
            return None
        return f"the kernel's {part} package is not in {self.root}: run tests/vm/fetch-kernel"

    def _need(self, part):
        if reason := self.why_missing(part):
            pytest.skip(reason)

    def image(self):
        self._need("image")
        return next(self.root.glob("boot/vmlinuz-*"))

    def release(self):
        return self.image().name.removeprefix("vmlinuz-")

    def version(self):
        """Such as (6, 12)."""
        return tuple(int(number) for number in re.findall(r"\d+", self.release())[:2])

    def has_module_btf(self):
        return self.version() >= (5, 11)

    def vmlinux(self):
        self._need("debug")
        return self.root / "usr/lib/debug/boot" / f"vmlinux-{self.release()}"

    def module(self, name):
        """The module as it is installed, without DWARF."""
        folder = self.root / "lib/modules" / self.release()
        for line in (folder / "modules.dep").read_text().splitlines():
            path = folder / line.split(":")[0]
            if path.name.split(".")[0].replace("-", "_") == name:
                return path
        raise LookupError(f"no module {name} in {folder}")

    def module_debug_file(self, name):
        self._need("debug")
        path = self.root / "usr/lib/debug" / self.module(name).relative_to(self.root)
        return path.with_name(path.name.split(".")[0] + ".ko")

    def source_dir(self):
        self._need("source")
        return self.root / "source"

    def line_of(self, file, function, text):
        """FUNCTION:N for its first line that holds the text, whatever the kernel's version."""
        source = (self.source_dir() / file).read_text()
        lines = source[re.search(rf"^\w.* {function}\(", source, re.MULTILINE).start():].splitlines()
        return f"{function}:{next(n for n, line in enumerate(lines) if text in line)}"


X86 = Kernel(os.environ.get("TUI_TOP_KERNEL", CACHE / "kernel"))
AARCH64 = Kernel(CACHE / "kernel-trixie-arm64")

# Most tests are about the x86-64 guest's.
ROOT = X86.root
image, release, version, vmlinux = X86.image, X86.release, X86.version, X86.vmlinux
module, module_debug_file, source_dir = X86.module, X86.module_debug_file, X86.source_dir


def build_id(path):
    # An older readelf fails on a newer kernel's other notes, after it has printed this one.
    notes = subprocess.run(["readelf", "-n", path], capture_output=True, text=True, check=False)
    return re.search(r"Build ID: (\w+)", notes.stdout)[1]
