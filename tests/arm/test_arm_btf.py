"""Probes in an aarch64 kernel whose debug package is not installed."""

import re

from support import btf
from support.probes import hits


def test_values_by_name_and_raw(guest):
    btf.check_values(guest, "x2")
    btf.check_module_values(guest)


def test_btf_agrees_with_dwarf(guest, tmp_path):
    vmlinux = guest.kernel.vmlinux()
    btf.check_agreement(vmlinux, btf.without_dwarf(vmlinux, tmp_path), ["tcp_*", "ip_*", "__udp*"], least=700)


def test_a_tracepoint_and_a_glob(guest):
    result = guest.tui_top("probe", "--trace", "syscalls:sys_enter_read count if count == 4321",
                           "--trace", "vfs_rea? count if count == 4321",
                           "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=4321", "count=2", "status=none")
    assert hits(result.stdout) == ["sys_enter_read count=4321", "vfs_read count=4321"] * 2


def test_a_module_s_assembly_has_its_patches_and_its_relocations(guest):
    guest.run("modprobe", "algif_hash")
    terminal = guest.terminal("probe", "-m", "algif_hash", "-L", "hash_accept_parent_nokey", size=(180, 90))
    screen = terminal.wait_for_match(r"\[ \] ▸ sk +struct sock \*").string
    assert re.search(r"mov +x9, x30 +# patched; the file has nop", screen), screen
    assert re.search(r"bl +sock_kmalloc +│", screen) and "# hash_sock_destruct" in screen, screen
    terminal.quit()
