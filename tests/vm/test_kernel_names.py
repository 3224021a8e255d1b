"""Where the names, lines and inlined frames of the kernel and its modules come from."""

import gzip
import lzma
import shutil
import subprocess

import pytest

from support import kernel
from support.kernel_stacks import has_in_order, require_sha3_chain, self_shares
from support.workloads import build, need


def has_module_dwarf(stacks):
    """keccakf is inlined into its callers, so only the module's DWARF knows of it."""
    hot = stacks.through("crypto_sha3_update_[k]")
    assert hot.total() >= 20, stacks.show()
    return hot.share(lambda stack: has_in_order(stack, "crypto_sha3_update_[k]", "keccakf_[i]")) > 0.5


def has_kernel_dwarf(stacks):
    return stacks.through("hash_sendmsg_[k]").share(lambda s: "do_syscall_x64_[i]" in s) >= 0.95


def test_kallsyms_alone_names_every_frame(guest, hasher):
    guest.hide("/usr/lib/modules")
    saved = guest.shared / "kallsyms-alone.pb.gz"
    guest.tui_top("record", "-o", saved, "--", hasher, 0.5)
    shares = self_shares(guest.tui_top("report", "--stdio", "--percent-limit", 0, saved).stdout)
    assert shares["[sha3_generic]", "crypto_sha3_update"] > 10
    assert ("[algif_hash]", "hash_sendmsg") in shares  # a static function
    assert ("[kernel]", "do_syscall_64") in shares
    assert not [row for row in shares if row[0].startswith("[") and row[1].startswith("[")]


def test_the_installed_modules_give_the_same_chain(guest, hasher):
    stacks = guest.record("--", hasher, 0.5)
    require_sha3_chain(stacks)
    assert not has_module_dwarf(stacks)


def test_the_debug_package_gives_inlined_frames_and_lines(guest, hasher):
    guest.install_debug_package()
    saved = guest.shared / "with-dwarf.pb.gz"
    guest.tui_top("record", "-o", saved, "--", hasher, 0.5)
    stacks = guest.fold(saved)
    assert has_module_dwarf(stacks) and has_kernel_dwarf(stacks), stacks.show()

    table = guest.tui_top("report", "--stdio", "--no-children", "-s", "symbol,srcline", saved).stdout
    source = (kernel.source_dir() / "crypto/sha3_generic.c").read_text().splitlines()
    first = next(n for n, line in enumerate(source, 1) if "void keccakf(" in line)
    last = source.index("}", first) + 1
    lines = [int(row[1].rsplit(":", 1)[1]) for row in self_shares(table)
             if row[0].split()[0] == "keccakf" and "sha3_generic.c:" in row[1]]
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
def test_a_compressed_module_out_of_tree_and_spelled_with_a_dash(guest, hasher, suffix, compress):
    tree = guest.shared / f"modules-{suffix}"
    (tree / "extra").mkdir(parents=True)
    contents = compress(kernel.module_debug_file("sha3_generic").read_bytes())
    (tree / "extra" / f"sha3-generic.ko.{suffix}").write_bytes(contents)
    guest.mount("-o", "bind", tree, f"/usr/lib/modules/{kernel.release()}")
    assert has_module_dwarf(guest.record("--", hasher, 0.3))


def test_a_module_file_of_another_build_is_never_used(guest, hasher):
    folder = guest.shared / "impostor"
    folder.mkdir()
    shutil.copy(kernel.module_debug_file("md4"), folder / "sha3_generic.ko")
    guest.hide("/usr/lib/modules")
    stacks = guest.record("--debug-dir", folder, "--", hasher, 0.3)
    require_sha3_chain(stacks)
    assert not [frame for stack in stacks for frame in stack if "md4" in frame]


def test_debuginfod_serves_a_module(guest, hasher):
    debug_file = kernel.module_debug_file("sha3_generic")
    served = guest.shared / "server/buildid" / kernel.build_id(debug_file)
    served.mkdir(parents=True)
    shutil.copy(debug_file, served / "debuginfo")
    guest.hide("/usr/lib/modules")
    stacks = guest.record("--debuginfod-urls", f"file://{guest.shared}/server", "--", hasher, 0.3,
                          prefix=("env", "DEBUGINFOD_CACHE_PATH=/tmp/debuginfod-cache"))
    assert has_module_dwarf(stacks), stacks.show()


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
    assert not stacks.through("[unknown module]_[k]")
