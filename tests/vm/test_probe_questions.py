"""Conditions, calls and paths in the kernel, and probes on a module that is built again."""

import re
import signal
import subprocess

import pytest

from support import kernel
from support.paths import line_of, paths
from support.probes import TRACEFS, hits
from support.workloads import build

COLLAPSE_AND_KEEP_SIZE = 0x8 | 0x1
POKE = "/sys/module/swapped/parameters/poke"


def refusal():
    """What vfs_fallocate returns for that mode, the test that leads there, and the return's text."""
    if kernel.version() < (6, 12):
        return -22, "(mode & FALLOC_FL_COLLAPSE_RANGE) &&", "return -EINVAL"
    return -95, "if (mode & FALLOC_FL_KEEP_SIZE)", "return -EOPNOTSUPP"


def fallocate(*modes):
    return ("/usr/bin/python3", "-IS", "-c", "import ctypes, os; fd = os.memfd_create('file');"
            f"[ctypes.CDLL(None).fallocate(fd, mode, ctypes.c_long(0), ctypes.c_long(4096)) for mode in {modes}]")


@pytest.mark.parametrize("has_source", [True, False], ids=["source", "no-source"])
def test_the_origin_of_a_merged_return_is_its_test(guest, has_source):
    guest.install_debug_package()
    result = guest.tui_top("probe", *(["-s", kernel.source_dir()] * has_source), "--depth", 0,
                           "--path", "vfs_fallocate if $retval < 0", "--", *fallocate(0, COLLAPSE_AND_KEEP_SIZE))
    (path,) = paths(result.stdout)
    number, test, merged_return = refusal()
    assert path.values == f"retval={number}"
    assert path.origin == kernel.X86.line_of("fs/open.c", "vfs_fallocate", test), path
    assert kernel.X86.line_of("fs/open.c", "vfs_fallocate", merged_return) not in path.steps


def test_without_dwarf_a_path_has_its_callees_and_conditions_hold(guest):
    result = guest.tui_top("probe", "--depth", 1, "--path", "__x64_sys_fallocate if $retval < 0",
                           "--trace", "vfs_fallocate%call mode if len == 4096 && mode & 8",
                           "--trace", "syscalls:sys_exit_fallocate ret if ret < 0",
                           "--", *fallocate(0, COLLAPSE_AND_KEEP_SIZE, 0))
    call, path, tracepoint = paths(result.stdout)
    assert call.values == f"mode={COLLAPSE_AND_KEEP_SIZE}"
    assert f"vfs_fallocate() = {refusal()[0]}" in path.steps and path.origin == "vfs_fallocate()"
    assert tracepoint.values == f"ret={refusal()[0]}"


def module_build(*flags):
    model = kernel.module_debug_file("md4")
    vermagic = re.search(rb"vermagic=([^\0]*)", model.read_bytes())[1].decode()
    sections = subprocess.run(["objdump", "-h", model], capture_output=True, text=True, check=True).stdout
    size = re.search(r"this_module +(\w+)", sections)[1]
    return build("swapped_module.c", "-O0", "-r", "-nostdlib", "-Wl,--build-id", "-mcmodel=kernel",
                 "-fno-pic", "-ffreestanding", "-mno-red-zone", "-fno-asynchronous-unwind-tables",
                 "-fcf-protection=branch", "-pg", "-mfentry", "-mrecord-mcount",
                 f'-DVERMAGIC="{vermagic}"', f"-DMODULE_BYTES=0x{size}", *flags, name="swapped.ko")


@pytest.fixture(name="load")
def loading_module(guest):
    """Puts a build in the place of the module's file, as make would, and loads it."""
    def load(*flags):
        guest.shell(f"! [ -e {POKE} ] || rmmod swapped; rm -f {load.file};"
                    f"cp {module_build(*flags)} {load.file}; insmod {load.file}")
    load.file = "/tmp/swapped.ko"
    guest.later(guest.run, "rmmod", "swapped")
    load()
    return load


def poke(guest, length):
    guest.shell(f"printf %{length}s x >{POKE} || true")


def test_a_module_s_path_leaves_out_the_interrupt_that_runs_the_same_callee(guest, load):
    load("-DINTERRUPTED")
    tracer = guest.start(guest.program, "probe", "-m", load.file, "--path", "set_poke if $retval < 0",
                         "--trace", "swapped_submit len")
    tracer.wait_for_output("set at")
    poke(guest, 9)
    interrupt, own, path = paths(tracer.interrupt().stdout)
    assert (interrupt.values, own.values, path.values) == ("len=0", "len=9", "retval=-22")
    marks = [line_of("swapped_submit", mark, "swapped_module.c") for mark in ("sum", "long")]
    assert path.steps.count("  " + marks[0]) == 1 and "swapped_submit() = 0" not in path.steps, path
    assert path.origin == marks[1]


def test_a_probe_is_resolved_again_for_each_build_of_a_module(guest, load):
    line = line_of("swapped_submit", "sum", "swapped_module.c")
    tracer = guest.start(guest.program, "probe", "-m", load.file, "--trace", "entry=swapped_submit len",
                         "--trace", f"line={line} tag")
    tracer.wait_for_output("set at")
    poke(guest, 1)
    load("-DSWAPPED")
    tracer.wait_for_output(f"for which {line} was resolved again")
    tracer.wait_for_output("for which swapped_submit was resolved again")
    poke(guest, 2)
    load("-DSWAPPED")
    tracer.wait_for_output(f"{line} is set again: the same build of [swapped] is back")
    poke(guest, 3)
    load("-DRENAMED")
    tracer.wait_for_output("cannot set swapped_submit in the new build of [swapped]")
    poke(guest, 4)
    found = hits(tracer.interrupt().stdout)
    assert [hit for hit in found if hit.startswith("entry")] == ["entry len=1", "entry len=2", "entry len=3"]
    assert [hit for hit in found if hit.startswith("line")] in (["line tag=77"] * 3, ["line tag=77"] * 4)
    assert guest.read(f"{TRACEFS}/kprobe_events") == ""


def test_no_hit_of_a_new_build_is_read_while_tui_top_cannot_look(guest, load):
    tracer = guest.start(guest.program, "probe", "-m", load.file, "--trace", "swapped_submit len")
    tracer.wait_for_output("set at")
    tracer.send(signal.SIGSTOP)
    poke(guest, 1)
    load("-DSWAPPED")
    poke(guest, 2)
    tracer.send(signal.SIGCONT)
    tracer.wait_for_output("resolved again")
    poke(guest, 3)
    assert hits(tracer.interrupt().stdout) == ["swapped_submit len=1", "swapped_submit len=3"]


def test_a_source_page_follows_a_reload_and_shows_its_probe(guest, load):
    agent = guest.shell("echo $PPID").stdout.strip()
    terminal = guest.terminal("-p", agent, "-F", 20, "--debug-dir", "/tmp", size=(160, 40))
    terminal.wait_for("6 Probes")
    terminal.press("o")
    terminal.type("swapped_submit")
    terminal.wait_for_selected("[swapped]")
    terminal.press("Enter")
    terminal.wait_for("/* sum */")
    terminal.press("Home")
    terminal.select("/* sum */")
    terminal.press("P")
    terminal.type("len")
    terminal.press("Enter")
    terminal.wait_for("0 hits/s")
    poke(guest, 1)
    terminal.wait_for("len=1 ×1")

    load("-DSWAPPED")
    terminal.wait_for_match(r"○.* sink = tag \* 3(?s:.*)●.*/\* sum \*/.*hits/s")
    poke(guest, 2)
    assert "len=1" not in terminal.wait_for("len=2 ×1")
    terminal.press("6")
    terminal.wait_for_match(r"1  code is gone .*\n +1  \d+ hits?/s")
    terminal.quit()
