"""The line browser on the running kernel and a module, with and without their files."""

import re

from support import kernel
from support.browser import WIDE, go_to, open_function
from support.workloads import build


def watch_hashing(guest, *args):
    workload = guest.start(build("kernel_hash.c"), 600, "md4")
    workload.wait_for_output("hashing")
    terminal = guest.terminal("-p", workload.pid, "-F", 200, *args, size=WIDE)
    terminal.wait_for("md4_update")
    return terminal


def test_source_heat_and_a_call_from_a_module_into_the_kernel(guest):
    guest.install_debug_package()
    guest.hide("/usr/lib/debug/boot")  # vmlinux is slow to read under emulation
    terminal = watch_hashing(guest, "--source-dir", kernel.source_dir())
    open_function(terminal, "md4_update")
    terminal.wait_for_match(r"\d% .*(while \(len >= sizeof|md4_transform_helper\(mctx)")
    go_to(terminal, "byte_count += len")
    terminal.wait_for("struct md4_ctx *")

    open_function(terminal, "hash_sendmsg")
    terminal.press("A")
    terminal.wait_for("Offset")
    go_to(terminal, "lock_sock_nested")
    terminal.wait_for_selected("lock_sock_nested")
    terminal.press("Enter")
    terminal.wait_for_match(r"^ lock_sock_nested .*\[kernel\]", timeout=200)
    terminal.quit()


def test_without_any_file_the_code_comes_from_kcore(guest):
    guest.run("modprobe", "-a", "md4", "algif_hash")
    guest.hide("/lib/modules")
    terminal = watch_hashing(guest)
    open_function(terminal, "md4_update")
    terminal.wait_for_match(r"call\w* +md4_transform")

    open_function(terminal, "ksys_read")
    terminal.wait_for_match(r"call\w* +_*fdget_pos")
    terminal.quit()


def test_patches_relocations_and_parameters_without_the_debug_package(guest):
    guest.run("modprobe", "algif_hash")
    terminal = guest.terminal("probe", "-m", "algif_hash", "-L", "hash_accept_parent_nokey", size=(180, 70))
    parameter = r"▸ sk +struct sock \*" if kernel.X86.has_module_btf() else r" +\$arg2 by the calling convention"
    screen = terminal.wait_for_match(rf"\[ \] {parameter}").string
    assert re.search(r"\+(0|0x4) +nop.*# patched; the file has call\w* __fentry__", screen), screen
    assert re.search(r"call\w* +sock_kmalloc +│", screen) and "# hash_sock_destruct" in screen
    assert all(re.search("fentry|thunk|endbr|cc cc", row) for row in screen.splitlines() if "patched" in row), screen
    assert "load time" not in screen
    terminal.quit()
    said = guest.tui_top("probe", "--trace", "vfs_read+2", "--", "true", status=1).stderr
    assert "the offset is inside an instruction" in said


def test_the_lines_of_a_module_are_counted(guest, hasher):
    guest.install_debug_package()
    guest.hide("/usr/lib/debug/boot")
    listing = guest.tui_top("probe", "-m", "md4", "-s", kernel.source_dir(), "--count-lines", "md4_init",
                            "--", hasher, 0.2, "md4").stdout
    counts = [int(count) for count in re.findall(r"^ +(\d+) +\d+ +mctx->hash\[\d\] = ", listing, re.M)]
    assert len(counts) == 4 and len(set(counts)) == 1 and counts[0] > 0, listing
