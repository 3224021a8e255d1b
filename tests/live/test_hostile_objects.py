"""A profiled program's files cost at most that program its names, and reveal nothing."""

import lzma
import os
import random
import struct
import zlib

import pytest

from support.objects import (AS_NOBODY, DWARF_CHAIN, FAST, SYMBOL_CHAIN, attach, debug_file_of,
                             diagnosis, frames_of, need_root, other_build, place, profile,
                             public_folder, require_unnamed, sections, spinning, stripped, tool)
from support.product import record, run
from support.workloads import build, preloading

SECTION_FLAGS, SECTION_OFFSET = 8, 24
SHF_COMPRESSED = 0x800


def write_program(path, image):
    path.write_bytes(image)
    path.chmod(0o755)
    return path


def with_section(name, contents, flags=0):
    """named.c's program with other contents for one section."""
    image = bytearray(build("named.c").read_bytes())
    header = sections(image)[name][0]
    struct.pack_into("<Q", image, header + SECTION_FLAGS, flags)
    struct.pack_into("<QQ", image, header + SECTION_OFFSET, len(image), len(contents))
    return image + contents


def test_damage_costs_only_that_object_its_names(tmp_path):
    whole = build("named.c", "-Wl,--build-id=none").read_bytes()
    parts = sections(whole)
    targets = [(offset, size) for name, (_, offset, size) in parts.items()
               if name.startswith((".debug", ".symtab", ".strtab", ".shstrtab", ".eh_frame"))]
    targets += [(parts[""][0], 64 * len(parts))] * 4 + [(0x28, 8), (0x3a, 6)]
    generator = random.Random(1)
    for number, (offset, size) in enumerate(targets * 4):
        image = bytearray(whole)
        for _ in range(1 + size // 40):
            image[offset + generator.randrange(size)] = generator.choice([0, 0xff, 0x80, generator.randrange(256)])
        write_program(tmp_path / f"damaged{number}", image)
    script = f"for program in ./damaged*; do $program 0.006; done; exec {other_build()} 0.6"
    stacks = record(*FAST, "--", "sh", "-c", script, cwd=tmp_path)
    assert len({stack[0] for stack in stacks}) > 3 * len(targets)
    stacks.require_chain(*DWARF_CHAIN[:-1], "impostor")


def test_a_section_that_claims_to_inflate_without_end(tmp_path):
    bomb = struct.pack("<IIQQ", 1, 0, 1 << 40, 1) + zlib.compress(bytes(1 << 20))
    program = write_program(tmp_path / "named", with_section(".debug_info", bomb, SHF_COMPRESSED))
    profile(program).require_chain(*SYMBOL_CHAIN)
    with spinning(program) as pid:
        assert ".debug_info is larger than the limit" in diagnosis(pid, "/named")


def test_embedded_symbols_that_inflate_without_end(tmp_path):
    (tmp_path / "bomb").write_bytes(lzma.compress(b"\x7fELF" + bytes(70 << 20), preset=0))
    program = stripped(build("named.c"), tmp_path / "named")
    tool("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/bomb", program)
    with spinning(program) as pid:
        assert "larger than the limit of 64 MiB" in diagnosis(pid, "/named")


def test_a_symbol_table_in_a_hole(tmp_path):
    image = bytearray(build("named.c").read_bytes())
    struct.pack_into("<QQ", image, sections(image)[".symtab"][0] + SECTION_OFFSET, 1 << 20, 1 << 29)
    program = write_program(tmp_path / "named", image)
    os.truncate(program, 1 << 30)
    require_unnamed(profile(program, "--no-inline"))
    with spinning(program) as pid:
        assert "more symbols than the limit" in diagnosis(pid, "/named")


def test_an_inlined_function_that_is_its_own_origin(tmp_path):
    lines = build("named.c", "-S", "-dA").read_text(encoding="ascii").splitlines()
    for number, line in enumerate(lines):
        if "(DIE (" in line:
            entry = line.split("(DIE (")[1].split(")")[0]
        elif line.endswith("# DW_AT_abstract_origin"):
            lines[number] = f"\t.long\t{entry}"
    (tmp_path / "named.s").write_text("\n".join(lines) + "\n", encoding="ascii")
    tool("gcc", "named.s", "-o", "named", cwd=tmp_path)
    profile(tmp_path / "named").require_chain(*SYMBOL_CHAIN)


def renamed(folder, name):
    (folder / "renaming").write_text(f"hot_loop {name}\n", encoding="ascii")
    tool("objcopy", f"--redefine-syms={folder}/renaming", build("named.c"), folder / "named")
    return folder / "named"


def test_a_name_that_would_exhaust_the_demangler_is_shown_as_it_is(tmp_path):
    name = "_Z1fI1AIiE" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") + "Evv"
    profile(renamed(tmp_path, name), "--no-inline").require_chain("main", "caller", name)


def test_escape_sequences_in_names_are_shown_as_text(tmp_path):
    program = renamed(tmp_path, "hot\x1b[2J\x07").rename(tmp_path / "named\x1b[31m")
    table = run("--stdio", *FAST, "--", program, 0.1).stdout
    assert r"hot\x1b[2J\x07" in table and "\x1b" not in table


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("/dev/zero", path),
                                  lambda path: os.symlink(path, path)], ids=["fifo", "folder", "device", "loop"])
def test_something_else_where_the_program_and_its_debug_file_were(tmp_path, make):
    link = debug_file_of(build("named.c"), tmp_path / "named.debug")
    program = stripped(build("named.c"), tmp_path / "named", link=link)
    with spinning(program) as pid:
        for path in (program, link):
            path.unlink()
            make(path)
        stacks = attach(pid)
        stacks.require_chain(require_unnamed(stacks), least=20)


@pytest.mark.parametrize("closed", ["file", "folder", None])
def test_a_debug_file_is_read_only_if_the_owner_could(closed):
    need_root()
    with public_folder() as folder:
        private = debug_file_of(build("named.c"), folder / "private" / "named.debug")
        program = stripped(build("named.c"), folder / "named", link=private)
        (folder / "named.debug").symlink_to(private)
        private.chmod(0o600 if closed == "file" else 0o644)
        private.parent.chmod(0o700 if closed == "folder" else 0o755)
        with spinning(*AS_NOBODY, program) as pid:
            assert ("hot_loop" in frames_of(attach(pid))) == (closed is None)
            assert ("may not read it" in diagnosis(pid, "/named")) == (closed is not None)


def test_a_link_to_a_closed_file_with_the_same_build_id():
    need_root()
    with public_folder() as folder:
        secret = place(build("named.c"), folder / "secret")
        secret.chmod(0o600)
        program = stripped(secret, folder / "open" / "named")
        program.chmod(0o755)
        program.parent.chmod(0o777)
        require_unnamed(record(*FAST, "--", *AS_NOBODY, program, 0.6, f"ln -sf {secret} {program}"))


def test_a_library_that_is_cut_short_and_rewritten_again_and_again(tmp_path):
    library = build("plugin.c", "-shared", "-fPIC")
    copy = place(library, tmp_path / "plugin.so")
    script = f"for i in $(seq 60); do cat {library} >{copy}; {build('plugin_host.c')} 0.004 truncate:{copy}; done"
    stacks = record(*FAST, "--", "sh", "-c", f"{script}; exec {other_build()} 0.12")
    stacks.require_chain(*DWARF_CHAIN[:-1], "impostor")


def test_mapped_dwarf_that_is_cut_short_while_it_is_read(tmp_path):
    need_root()
    debug_file = debug_file_of(build("named.c"), tmp_path / "named.debug")
    image = debug_file.read_bytes()
    _, offset, size = sections(image)[".debug_info"]
    (tmp_path / "padded").write_bytes(image[offset:offset + size] + bytes(8 << 20))
    tool("objcopy", f"--update-section=.debug_info={tmp_path}/padded", debug_file)
    program = stripped(build("named.c"), tmp_path / "named", link=debug_file)
    record(*FAST, "--", program, 0.2).require_chain(*DWARF_CHAIN)

    cutting = preloading("cut_dwarf.c") | {"CUT_FILE": debug_file}
    record(*FAST, "--", program, 0.2, env=cutting).require_chain(*SYMBOL_CHAIN)
    assert debug_file.stat().st_size == 0
