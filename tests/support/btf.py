"""What must hold of BTF and of raw arguments in a guest with no debug package, on any architecture."""

import re
import subprocess
from collections import defaultdict

from support.probes import hits
from support.product import run
from support.workloads import need

HASH = ("import socket; s = socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET); s.bind(('hash', '%s'));"
        "o = s.accept()[0]; [o.send(b'x' * n, socket.MSG_MORE) for n in (3, 5)]")
READ_THEN_FAIL = ("import os; f = os.open('/dev/zero', os.O_RDONLY); os.read(f, 4321);"
                  "os.access('/no/such/file', 0); os.mkdir('/proc/x')")


def traced(guest, probes, script, *flags):
    options = [word for probe in probes for word in ("--trace", probe)]
    result = guest.tui_top("probe", *flags, *options, "--", "/usr/bin/python3", "-IS", "-c", script, status=None)
    assert " 0 lost" in result.stderr, result.stderr
    return hits(result.stdout)


def check_values(guest, third_register):
    """By name and raw, plain and decoded."""
    seen = traced(guest, [
        "named=vfs_read count name=file->f_path.dentry->d_name.name:string file->f_op->read "
        "file->f_op:symbol last=file->f_path.dentry->d_name",
        f"raw=vfs_read $arg3:u64 %{third_register}:u64 $comm @init_task:x8[1] @max_threads:s32",
        "read=vfs_read%return $retval", "lookup=filename_lookup%return $retval",
        "create=filename_create%return $retval",
    ], READ_THEN_FAIL, "--decode")
    assert any(re.fullmatch(r'named count=4321 name="zero" file->f_op->read=read_zero file->f_op=zero_fops '
                            r'last={hash=\d+,len=4,hash_len=\d+,name=0x[0-9a-f]+}', hit) for hit in seen), seen
    most = int(guest.read("/proc/sys/kernel/threads-max"))
    assert any(re.fullmatch(rf'raw arg3=4321 {third_register}=4321 comm="python3" init_task={{0x\w+}} '
                            rf'max_threads={most}', hit) for hit in seen), seen
    assert {"read retval=4321", "lookup retval=-ENOENT", "create retval=-ENOENT"} <= set(seen)


def check_module_values(guest):
    guest.run("modprobe", "-a", "algif_hash", "md4")
    probe = "module=md4_update len desc->tfm->base.__crt_alg->cra_name"
    if not guest.kernel.has_module_btf():
        assert "CONFIG_DEBUG_INFO_BTF_MODULES" in guest.tui_top("probe", "-D", probe, status=1).stderr
        return
    assert traced(guest, [probe], HASH % "md4") == \
        [f'module len={n} desc->tfm->base.__crt_alg->cra_name="md4"' for n in (3, 5)]


def _definitions(result):
    """{place: {name: how it is read}}"""
    found = defaultdict(dict)
    for line in result.stdout.splitlines():
        _, place, *fields = line.split()
        found[place].update(field.split("=") for field in fields)
    return found


def without_dwarf(vmlinux, folder):
    """A copy with the symbols and the .BTF section, which is what a running kernel shows in /sys."""
    subprocess.run([need("llvm-objcopy"), "--strip-debug", vmlinux, folder / "vmlinux"], check=True)
    return folder / "vmlinux"


def check_agreement(vmlinux, stripped, globs, least):
    """BTF reads each parameter just as DWARF does, and leaves clones alone. Gives one of those."""
    options = [word for glob in globs for word in ("-D", f"{glob} $params")]
    by_btf = _definitions(run("probe", "-k", stripped, *options))
    by_dwarf = _definitions(run("probe", "-k", vmlinux, *options))
    compared = [(place, name, fetch, by_btf[place].get(name)) for place, fetches in by_dwarf.items()
                if place in by_btf for name, fetch in fetches.items()]
    assert len(compared) >= least
    assert [each for each in compared if each[2] != each[3]] == []
    assert any("(%sp)" in each[2] for each in compared), "no argument on the stack was compared"
    clones = [place for place in by_dwarf if re.search(r"\.(isra|constprop)", place)]
    assert clones and not set(clones) & set(by_btf)
    return clones[0].split("+")[0]
