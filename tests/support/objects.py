"""Prepares programs and their debug files in the ways that distributions and containers do."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.product import record, run, wait_until
from support.workloads import build, need, running

# What tests/workloads/named.c gives, with symbols alone and with DWARF.
SYMBOL_CHAIN = ("main", "caller", "hot_loop")
DWARF_CHAIN = ("main", "caller", "inlined_step_[i]", "hot_loop")
FAST = ("-F", 4000, "-e", "cpu-clock:u")
NOBODY = 65534
AS_NOBODY = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")


def tool(program, *args, **options):
    words = [need(program), *map(str, args)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def need_root():
    if os.geteuid() != 0:
        pytest.skip("this test needs root")


@contextmanager
def public_folder():
    """Unlike tmp_path, one that another user can reach."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def place(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, destination))


def build_id(path):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))[1]


def by_build_id(root, program, suffix=".debug"):
    digits = build_id(program)
    return root / ".build-id" / digits[:2] / (digits[2:] + suffix)


def other_build(*flags):
    """named.c with the same addresses, but a name that must never be shown for the usual one."""
    return build("named.c", "-DHOT=impostor", *flags)


def debug_file_of(program, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", program, destination)
    return destination


def stripped(program, destination, link=None):
    destination.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--strip-all", *([f"--add-gnu-debuglink={link}"] if link else []), program, destination)
    return destination


def sections(image):
    """Of a 64-bit little-endian file's bytes: {name: (header's offset, offset, size)}."""
    table, = struct.unpack_from("<Q", image, 0x28)
    count, names_index = struct.unpack_from("<HH", image, 0x3c)
    headers = [(table + 64 * i, *struct.unpack_from("<I20xQQ", image, table + 64 * i)) for i in range(count)]
    names = image[headers[names_index][2]:]
    return {names[name:names.index(0, name)].decode(): (at, offset, size) for at, name, offset, size in headers}


def profile(program, *flags, **options):
    """A short profile of a launched workload."""
    return record(*FAST, *flags, "--", program, 0.12, **options)


def attach(pid, *flags, **options):
    """A short profile of a process that spins already."""
    return record(*FAST, "-p", pid, "--duration", 0.5, *flags, **options)


@contextmanager
def spinning(*command, **options):
    """Runs a command that ends in named.c's workload, and gives that one's ID once it has started."""
    with running(*command, 60, "echo started", stdout=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == b"started\n"

        def last_descendant(pid):
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text(encoding="ascii").split()
            name = Path(f"/proc/{pid}/comm").read_text(encoding="ascii").strip()
            return pid if name == "named" else children and last_descendant(int(children[0]))

        yield wait_until(lambda: last_descendant(process.pid), "the workload")


def frames_of(stacks):
    return {frame for stack in stacks for frame in stack[1:]}


def require_unnamed(stacks, name="named"):
    """Nearly all the time is in one function of the object, which has no name."""
    leaf = stacks.most_common(1)[0][0][-1]
    assert re.fullmatch(rf"\[{re.escape(name)}\+0x[0-9a-f]+\]", leaf), stacks.show()
    assert not frames_of(stacks) & {"hot_loop", "impostor"}, stacks.show()
    return leaf


def diagnosis(pid, name, *flags, **options):
    """What doctor says of one object of a process."""
    report = run("doctor", "-p", pid, *flags, **options).stdout
    found = re.search(rf"^\w+ +\S*{re.escape(name)}\n( .*\n)*", report, re.MULTILINE)
    assert found, report
    return found[0]
