"""Probes in a kernel whose debug package is not installed."""

import re

from support import btf, kernel
from support.probes import TRACEFS
from support.product import run


def test_values_by_name_and_raw(guest):
    btf.check_values(guest, "dx")


def test_a_module_s_values_by_name(guest):
    btf.check_module_values(guest)


def test_btf_agrees_with_dwarf_and_refuses_clones(guest, tmp_path):
    clone = btf.check_agreement(kernel.vmlinux(), btf.without_dwarf(kernel.vmlinux(), tmp_path),
                                ["tcp_*", "vfs_*", "__ip*", "sk_*", "bio_*"], least=1500)
    said = guest.tui_top("probe", "-V", clone, status=1).stderr
    assert f"the compiler changed the arguments of {clone}" in said
    assert said.index("$arg1") < said.index("Install the kernel's debug package")
    with_dwarf = run("probe", "-k", kernel.vmlinux(), "-V", "vfs_read").stdout
    assert with_dwarf.startswith(guest.tui_top("probe", "-V", "vfs_read").stdout)


def test_an_added_probe_has_parameters_by_name(guest):
    guest.later(guest.shell, f"echo > {TRACEFS}/kprobe_events")
    guest.tui_top("probe", "--add", "vfs_read count file->f_path.dentry->d_name.name:string file->f_op:symbol")
    assert re.fullmatch(r"p:probe/vfs_read vfs_read count=%dx:u64 \w+=\+0\(\+\d+\(\+\d+\(%di\)\)\):string "
                        r"file_f_op=\+\d+\(%di\):symbol\n", guest.read(f"{TRACEFS}/kprobe_events"))


def test_what_is_possible_is_said_before_how_to_install(guest):
    report = guest.tui_top("doctor").stdout
    assert re.search(r"^ok +BTF", report, re.MULTILINE)
    for said in (report, guest.tui_top("probe", "-D", "vfs_read:3", status=1).stderr):
        assert said.index("from BTF") < said.index("Install the kernel's debug package")
    guest.hide("/sys/kernel/btf")
    said = guest.tui_top("probe", "-D", "vfs_read count", status=1).stderr
    assert said.index("CONFIG_DEBUG_INFO_BTF") < said.index("$arg1") < said.index("Install")


def test_a_modules_static_is_not_the_kernels_namesake(guest):
    guest.run("modprobe", "-a", "algif_hash", "md4")
    assert re.search(r" alg$", guest.shell("grep -w alg /proc/kallsyms").stdout, re.MULTILINE)
    raw = btf.traced(guest, ["md4_update update=@alg+8:symbol"], btf.HASH % "md4", "-m", "md4")
    assert raw == ["md4_update update=md4_update"] * 2
    guest.install_debug_package()
    named = btf.traced(guest, ["md4_update alg.base.cra_name"], btf.HASH % "md4", "-m", "md4")
    assert named == ['md4_update alg.base.cra_name="md4"'] * 2
