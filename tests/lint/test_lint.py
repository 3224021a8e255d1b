"""Holds every source file to the formatter, the linters and the layout of the tree."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.product import PLAIN_BUILD, SOURCE
from support.workloads import need

# A folder may include only itself and those after it.
FLOORS = (
    "ui ui/cli ui/options ui/report_text ui/trace_text ui/views ui/browser_view ui/app ui/widgets ui/screen "
    "src/browser src/engine src/pipeline src/tracing src/paths src/probe src/condition src/values "
    "src/places src/sites src/lines src/syntax src/disasm "
    "src/waits src/fleet src/formats src/page src/snapshot src/profile src/findings "
    "src/runtimes src/python src/hotspot src/v8 src/runtime_base src/unwind src/machine "
    "src/perf_data src/sampling src/events src/records "
    "src/types src/dwarf src/kernel src/programs src/objects src/elf "
    "src/tracefs src/ebpf src/files src/base arch"
).split()
TIDY_BATCHES = 8
MOST_FILES_IN_FOLDER = 35


def files_under(*folders):
    found = (path for folder in folders for path in (SOURCE / folder).rglob("*") if path.is_file())
    return sorted(str(p.relative_to(SOURCE)) for p in found if "__pycache__" not in p.parts)


PRODUCT = [name for name in files_under("arch", "src", "ui") if name.endswith((".c", ".h"))]
ALL_C = PRODUCT + [name for name in files_under("tests") if name.endswith((".c", ".cc", ".h"))]


def check(*command):
    result = subprocess.run(command, cwd=SOURCE, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def make_words(text):
    """Expands make variables as the plain build has them."""
    command = ["make", "-s", "-C", PLAIN_BUILD, f"--eval=show: ; @echo {text}", "show"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_clang_format():
    check(need("clang-format"), "--dry-run", "--Werror", *ALL_C)


def workload_flags():
    """What the tests supply when they build a module or a library for Java."""
    headers = Path(need("javac")).resolve().parents[1] / "include"
    return ['-DVERMAGIC=""', "-DMODULE_BYTES=896", "-isystem", headers, "-isystem", headers / "linux"]


@pytest.mark.parametrize("batch", range(TIDY_BATCHES))
def test_clang_tidy(batch):
    flags = ["-include", PLAIN_BUILD / "config.h", "-I.", "-Isrc", "-Iui", f"-I{PLAIN_BUILD}/src",
             '-DLOCALEDIR=""', *make_words("$(DEPENDENCY_CFLAGS)"), *workload_flags()]
    sources = [name for name in ALL_C if not name.endswith((".h", ".bpf.c"))][batch::TIDY_BATCHES]
    check(need("clang-tidy"), "--quiet", *sources, "--", *flags)


def test_flake8():
    check(need("flake8"), "--max-line-length=120", "tests")


def test_shellcheck():
    def is_shell(name):
        return re.match(rb"#!\S*(/| +)(ba)?sh\b|#!/bin/busybox", (SOURCE / name).read_bytes())

    scripts = [name for name in files_under(".ci", "tests", "doc", "ui")
               if is_shell(name) or name.endswith((".sh", ".bash"))]
    check(need("shellcheck"), "bootstrap", *scripts)


def upward_includes(name, text):
    below = FLOORS[FLOORS.index(name.rpartition("/")[0]):]
    allowed = {floor.rpartition("/")[2] for floor in below}
    included = re.findall(r'^\s*#\s*include "(.*)"', text, re.MULTILINE)
    return [f"{name}: {path}" for path in included if path.rpartition("/")[0] not in allowed]


def test_includes_run_only_downward():
    assert upward_includes("src/base/a.c", '#include "engine/engine.h"\n#include "base/b.h"') == [
        "src/base/a.c: engine/engine.h"]
    assert [bad for name in PRODUCT for bad in upward_includes(name, (SOURCE / name).read_text())] == []


def test_no_folder_is_overfull():
    sizes = Counter(name.rpartition("/")[0] for name in files_under("arch", "src", "ui", "tests", "doc"))
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES_IN_FOLDER} == {}


def test_one_file_includes_curses():
    assert len([n for n in PRODUCT if re.search(r"include <.*curses", (SOURCE / n).read_text())]) == 1


def test_every_file_is_in_the_tarball():
    listed = set(make_words("$(DISTFILES)"))
    listed |= {name.removeprefix(f"{SOURCE}/").removeprefix("../") for name in listed}
    assert set(files_under("arch", "src", "ui", "tests", "doc")) - listed == set()


def test_every_file_with_messages_is_translated():
    with_messages = {name for name in PRODUCT if name != "src/base/i18n.h"
                     and re.search(r"\b(N?_|PLURAL)\(", (SOURCE / name).read_text())}
    assert with_messages == set((SOURCE / "po/POTFILES.in").read_text().split())
