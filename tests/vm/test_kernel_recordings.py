"""perf.data from the guest, read in its own boot and on this machine, which runs another kernel."""

import pytest

from support import kernel, product
from support.kernel_stacks import require_hash_chain
from support.product import Stacks
from support.workloads import build, need

CHAIN = ("do_syscall_64_[k]", "hash_sendmsg_[k]", "md4_update_[k]")


@pytest.fixture(scope="module")
def recording(booted_guest):
    need("perf")
    path = booted_guest.shared / "perf.data"
    booted_guest.shell(f"""modprobe -a algif_hash md4
        perf record -N --no-bpf-event -e cpu-clock -F 999 -g -o {path} {build("kernel_hash.c")} 0.4
        cat /proc/kallsyms >{path}.kallsyms""")
    return path


def fold_here(path, *flags):
    result = product.run("report", path, "--format", "folded", "-o", "-", "--no-inline", *flags,
                         env={"HOME": path.parent})
    return Stacks.parse(result.stdout), result.stderr


def test_in_its_own_boot(guest, recording):
    guest.hide("/usr/lib/modules")
    require_hash_chain(guest.fold(recording), CHAIN)


def test_another_kernel_lends_it_no_names(recording):
    stacks, notes = fold_here(recording)
    frames = {frame for stack in stacks for frame in stack if frame.endswith("_[k]")}
    assert any("md4" in frame for frame in frames)
    assert all(frame.startswith("[") for frame in frames), frames
    assert kernel.build_id(kernel.vmlinux()) in notes and "--kallsyms" in notes


@pytest.mark.parametrize("flag", ["--symfs", "-k", "--kallsyms"])
def test_its_own_files_name_it_whatever_the_kaslr_offset(recording, flag):
    value = {"--symfs": kernel.ROOT, "-k": kernel.vmlinux(), "--kallsyms": f"{recording}.kallsyms"}
    require_hash_chain(fold_here(recording, flag, value[flag])[0], CHAIN)
