"""Where the names, lines and inlined frames of the kernel and its modules come from."""

import gzip
import lzma
import shutil
import subprocess

import pytest

from support import kernel
from support.kernel_stacks import require_hash_chain, self_shares
from support.product import wait_until
from support.workloads import build, need


def has_module_dwarf(record):
    """md4_update calls md4_transform from inlined code, which only the module's DWARF knows of. md4_final does not."""
    inner = wait_until(lambda: record().through("md4_update_[k]").through("md4_transform_[k]"),
                       "a sample in md4_transform", timeout=200)
    print(inner.show())
    return all("md4_transform_helper_[i]" in stack for stack in inner)


def has_kernel_dwarf(stacks):
    """The kernel's part of each stack above the modules has inlined frames."""
    def above_modules(stack):
        return stack[stack.index("do_syscall_64_[k]"):stack.index("hash_sendmsg_[k]")]

    return stacks.through("hash_sendmsg_[k]").share(lambda s: "sock_sendmsg_nosec_[i]" in above_modules(s)) >= 0.95


def test_kallsyms_alone_names_every_frame(guest, hasher):
    guest.hide("/usr/lib/modules")
    saved = guest.shared / "kallsyms-alone.pb.gz"
    guest.tui_top("record", "-o", saved, "--", hasher, 0.5)
    shares = self_shares(guest.tui_top("report", "--stdio", "--percent-limit", 0, saved).stdout)
    assert shares["[md4]", "md4_update"] > 10
    assert ("[algif_hash]", "hash_sendmsg") in shares  # a static function
    assert ("[kernel]", "do_syscall_64") in shares
    assert not [row for row in shares if row[0].startswith("[") and row[1].startswith("[")]


def test_the_installed_modules_give_the_same_chain(guest, hasher):
    require_hash_chain(guest.record("--", hasher, 0.5))
    assert not has_module_dwarf(lambda: guest.record("--", hasher, 0.3))


def test_the_debug_package_gives_inlined_frames_and_lines(guest, hasher):
    guest.install_debug_package()
    saved = guest.shared / "with-dwarf.pb.gz"

    def record():
        guest.tui_top("record", "-o", saved, "--", hasher, 0.5)
        return guest.fold(saved)

    assert has_module_dwarf(record) and has_kernel_dwarf(guest.fold(saved))

    table = guest.tui_top("report", "--stdio", "--no-children", "-s", "symbol,srcline", saved).stdout
    source = (kernel.source_dir() / "crypto/md4.c").read_text().splitlines()
    first = next(n for n, line in enumerate(source, 1) if "int md4_update(" in line)
    last = source.index("}", first) + 1
    lines = [int(row[1].rsplit(":", 1)[1]) for row in self_shares(table)
             if row[0].split()[0] == "md4_update" and "md4.c:" in row[1]]
    assert lines and all(first <= line <= last for line in lines), table


def test_a_vmlinux_of_another_build_is_refused(guest, hasher):
    result = guest.tui_top("record", "--format", "folded", "-o", "-", "-k", hasher,
                           "--", hasher, 0.2)
    assert "ignoring -k" in result.stderr and "another build" in result.stderr
    assert "do_syscall_64_[k]" in result.stdout


def compress_with_zstd(data):
    return subprocess.run([need("zstd"), "-c"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("suffix, compress", [("xz", lzma.compress), ("gz", gzip.compress),
                                              ("zst", compress_with_zstd)])
def test_a_compressed_module_out_of_tree(guest, hasher, suffix, compress):
    tree = guest.shared / f"modules-{suffix}"
    (tree / "extra").mkdir(parents=True)
    contents = compress(kernel.module_debug_file("md4").read_bytes())
    (tree / "extra" / f"md4.ko.{suffix}").write_bytes(contents)
    guest.mount("-o", "bind", tree, f"/usr/lib/modules/{kernel.release()}")
    assert has_module_dwarf(lambda: guest.record("--", hasher, 0.3))


@pytest.mark.usefixtures("hasher")
def test_a_module_file_that_is_spelled_with_a_dash(guest):
    tree = guest.shared / "modules-dash"
    (tree / "extra").mkdir(parents=True)
    shutil.copy(kernel.module_debug_file("algif_hash"), tree / "extra/algif-hash.ko")
    guest.mount("-o", "bind", tree, f"/usr/lib/modules/{kernel.release()}")
    line = kernel.X86.line_of("crypto/algif_hash.c", "hash_sendmsg", "lock_sock(")
    assert "algif_hash:hash_sendmsg+" in guest.tui_top("probe", "-m", "algif_hash", "-D", line).stdout


def test_a_module_file_of_another_build_is_never_used(guest, hasher):
    folder = guest.shared / "impostor"
    folder.mkdir()
    shutil.copy(kernel.module_debug_file("wp512"), folder / "md4.ko")
    guest.hide("/usr/lib/modules")
    stacks = guest.record("--debug-dir", folder, "--", hasher, 0.3)
    require_hash_chain(stacks)
    assert not [frame for stack in stacks for frame in stack if "wp512" in frame]


def test_debuginfod_serves_a_module(guest, hasher):
    debug_file = kernel.module_debug_file("md4")
    served = guest.shared / "server/buildid" / kernel.build_id(debug_file)
    served.mkdir(parents=True)
    shutil.copy(debug_file, served / "debuginfo")
    guest.hide("/usr/lib/modules")
    assert has_module_dwarf(lambda: guest.record(
        "--debuginfod-urls", f"file://{guest.shared}/server", "--", hasher, 0.3,
        prefix=("env", "DEBUGINFOD_CACHE_PATH=/tmp/debuginfod-cache")))


def test_a_bpf_program_that_was_there_first(guest):
    spinner = guest.start(build("bpf_spin.c"), 600, "early")
    spinner.wait_for_output("spinning")
    shares = self_shares(guest.tui_top("--stdio", "-p", spinner.pid, "--duration", 1).stdout)
    (place, function), share = max(shares.items(), key=lambda item: item[1])
    assert place == "[bpf]" and function.endswith("_early") and share > 20, shares


def test_bpf_programs_that_come_and_go_keep_their_names(guest):
    spinner = build("bpf_spin.c")
    stacks = guest.record("--", "sh", "-c", f"{spinner} 0.2 first; {spinner} 0.2 second")
    for name in ("first", "second"):
        named = stacks.where(lambda stack, name=name: f"_{name}_[k]" in ";".join(stack))
        assert named.total() >= 10, stacks.show()
    # tui-top's own programs on tracepoints are older than its events, so no record announces them.
    assert not stacks.through("[unknown module]_[k]").where(lambda stack: "bpf_trace_run" not in ";".join(stack))
