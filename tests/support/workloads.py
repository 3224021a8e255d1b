"""Builds the programs in tests/workloads, once for each set of flags, and runs them."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from support.product import CACHE, PLAIN_BUILD, SANITIZER_STATUS, SOURCE

WORKLOADS = SOURCE / "tests" / "workloads"
COMPILERS = {".c": "gcc", ".cc": "g++", ".S": "gcc", ".rs": "rustc"}
GO_TOOLCHAINS = {"debian": "/usr/bin/go", "current": str(CACHE / "go" / "bin" / "go")}


def need(program):
    """The program's path. Without it the test skips, which CI counts as a failure."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def source_of(name):
    """A workload's file, in whichever folder it lies. A whole path is itself."""
    return next((path for path in WORKLOADS.glob("*/*") if path.name == name), WORKLOADS / name)


def _build_once(source, command, output_name, env):
    inputs = [source_of(source), *sorted(WORKLOADS.glob("*.h"))]
    recipe = repr((command, output_name, env)).encode() + b"".join(p.read_bytes() for p in inputs)
    folder = PLAIN_BUILD / "workloads" / hashlib.sha256(recipe).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    output = folder / (output_name or inputs[0].stem)
    with open(folder / "lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            words = [str(output) if word == "OUTPUT" else str(word) for word in command]
            subprocess.run(words, cwd=folder, env=os.environ | env, check=True)
    return output


def build(source, *flags, compiler=None, name=None):
    """Compiles with -g, -O2 and the flags, which may override those. Do not change the result."""
    path = source_of(source)
    compiler = need(compiler or COMPILERS[path.suffix])
    defaults = ["-g", "-O"] if path.suffix == ".rs" else ["-g", "-O2"]
    if "-m32" in flags:
        # Only gcc-multilib, which conflicts with the cross compilers, links asm/ into /usr/include.
        defaults += ["-idirafter", "/usr/include/x86_64-linux-gnu"]
    return _build_once(source, [compiler, *defaults, path, *flags, "-o", "OUTPUT"], name, {})


def build_go(source, *flags, toolchain="debian", name=None, **env):
    """`go build`, with variables such as GOARCH as keywords."""
    command = [need(GO_TOOLCHAINS[toolchain]), "build", *flags, "-o", "OUTPUT", source_of(source)]
    env = {"GOCACHE": str(CACHE / "go-build"), "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"} | env
    return _build_once(source, command, name, env)


def preloading(source):
    """Variables under which the source's functions take the place of a library's."""
    return {"LD_PRELOAD": build(source, "-shared", "-fPIC", "-D_GNU_SOURCE"),
            "ASAN_OPTIONS": f"verify_asan_link_order=0:exitcode={SANITIZER_STATUS}"}


def stalling_dwarf():
    """Variables under which tui-top never finishes reading a line table."""
    return preloading("stalled_dwarf.c")


@contextmanager
def running(*command, **options):
    """A process for the length of a with block."""
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()
