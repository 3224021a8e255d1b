"""Separate debug files: each place and form, and never one of another build."""

import lzma
import os

import pytest

from support.objects import (DWARF_CHAIN, SYMBOL_CHAIN, by_build_id, debug_file_of, diagnosis,
                             frames_of, other_build, place, profile, require_unnamed, spinning,
                             stripped, tool)
from support.workloads import WORKLOADS, build

# Where the debug file goes, given the test's folder and the program; and the flags that find it.
PLACES = {
    "beside": (lambda top, program: program.parent / "named.debug", None),
    "in .debug": (lambda top, program: program.parent / ".debug" / "named.debug", None),
    "by build ID": (lambda top, program: by_build_id(top, build("named.c")), "--debug-dir"),
    "side by side": (lambda top, program: top / "named.debug", "--debug-dir"),
    "by path": (lambda top, program: top / program.relative_to("/").parent / "named.debug", "--debug-dir"),
    "symfs by build ID": (lambda top, program: by_build_id(top / "usr/lib/debug", build("named.c")), "--symfs"),
    "symfs by path": (lambda top, program: top / program.relative_to("/"), "--symfs"),
}


@pytest.mark.parametrize("where", PLACES)
def test_a_debug_file_is_found_and_one_of_another_build_is_not_used(tmp_path, where):
    locate, flag = PLACES[where]
    program, top = tmp_path / "bin" / "named", tmp_path / "top"
    debug_file = debug_file_of(build("named.c"), locate(top, program))
    stripped(build("named.c"), program, link=place(debug_file, tmp_path / "elsewhere" / "named.debug"))
    flags = [flag, top] if flag else []
    profile(program, *flags).require_chain(*DWARF_CHAIN)

    debug_file_of(other_build(), debug_file)
    require_unnamed(profile(program, *flags))


def test_the_reason_names_a_file_that_was_turned_down(tmp_path):
    link = debug_file_of(other_build(), tmp_path / "named.debug")
    with spinning(stripped(build("named.c"), tmp_path / "named", link=link)) as pid:
        assert f"{link} belongs to another build" in diagnosis(pid, "/named")


def test_without_a_build_id_the_checksum_decides(tmp_path):
    whole = build("named.c", "-Wl,--build-id=none")
    link = debug_file_of(whole, tmp_path / "named.debug")
    program = stripped(whole, tmp_path / "named", link=link)
    profile(program).require_chain(*DWARF_CHAIN)

    debug_file_of(other_build("-Wl,--build-id=none"), link)
    require_unnamed(profile(program))


def test_the_c_library_is_named_by_its_debug_package():
    profile(build("named.c")).require_chain("__libc_start_main", "__libc_start_call_main", *DWARF_CHAIN)


def test_gaps_in_a_symbol_table_are_filled_from_the_debug_file(tmp_path):
    link = debug_file_of(build("named.c"), tmp_path / "named.debug")
    tool("objcopy", "-g", "--discard-all", f"--add-gnu-debuglink={link}", build("named.c"), tmp_path / "named")
    profile(tmp_path / "named", "--no-inline").require_chain(*SYMBOL_CHAIN)


def test_unwind_data_that_only_the_debug_file_has(tmp_path):
    whole = build("named.c", "-fno-asynchronous-unwind-tables")
    link = debug_file_of(whole, tmp_path / "named.debug")
    tool("objcopy", "--compress-debug-sections=zlib", link)
    profile(stripped(whole, tmp_path / "named", link=link)).require_chain(*DWARF_CHAIN)


def test_embedded_symbols(tmp_path):
    symbols = debug_file_of(build("named.c"), tmp_path / "symbols")
    tool("objcopy", "--strip-debug", symbols)
    symbols.write_bytes(lzma.compress(symbols.read_bytes()))
    program = stripped(build("named.c"), tmp_path / "named")
    tool("objcopy", f"--add-section=.gnu_debugdata={symbols}", program)
    profile(program).require_chain(*SYMBOL_CHAIN)


@pytest.mark.parametrize("flags", [[], ["-m32"]])
@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(tmp_path, method, flags):
    whole = build("named.c", *flags)
    tool("objcopy", f"--compress-debug-sections={method}", whole, tmp_path / "named")
    assert (tmp_path / "named").stat().st_size < whole.stat().st_size
    profile(tmp_path / "named").require_chain(*DWARF_CHAIN)


@pytest.mark.parametrize("flags", [[], ["--relative"]])
def test_dwz(tmp_path, flags):
    program = place(build("named.c"), tmp_path / "bin" / "named")
    supplement = tmp_path / "common.debug"
    tool("dwz", *flags, "-m", supplement, program, place(other_build(), tmp_path / "bin" / "other"))
    assert b"inlined_step" not in program.read_bytes()
    profile(program).require_chain(*DWARF_CHAIN)

    (tmp_path / "moved").mkdir()
    supplement.rename(tmp_path / "moved" / supplement.name)
    profile(program, "--debug-dir", tmp_path / "moved").require_chain(*DWARF_CHAIN)
    os.mkfifo(supplement)
    profile(program).require_chain(*SYMBOL_CHAIN)
    with spinning(program) as pid:
        assert "needs the supplement" in diagnosis(pid, "/named")


def test_the_form_of_dwz_that_libdw_misreads_is_refused(tmp_path):
    program = place(build("named.c"), tmp_path / "named")
    tool("dwz", "--dwarf-5", "-m", tmp_path / "common.debug", program, place(other_build(), tmp_path / "other"))
    with spinning(program) as pid:
        assert "Run dwz without --dwarf-5" in diagnosis(pid, "/named")


def build_split(folder, compiler, *flags):
    folder.mkdir(exist_ok=True)
    tool(compiler, "-O2", "-g", "-gsplit-dwarf", *flags, "-c", WORKLOADS / "named.c", cwd=folder)
    tool(compiler, "named.o", "-o", "named", cwd=folder)
    return folder / "named"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf(tmp_path, compiler, version):
    profile(build_split(tmp_path, compiler, version)).require_chain(*DWARF_CHAIN)


def test_split_dwarf_that_was_moved_and_compressed(tmp_path):
    build_split(tmp_path / "built", "gcc")
    moved = (tmp_path / "built").rename(tmp_path / "moved")
    tool("objcopy", "--compress-debug-sections=zstd", moved / "named.dwo")
    profile(moved / "named").require_chain(*DWARF_CHAIN)
    alone = place(moved / "named", tmp_path / "alone" / "named")
    profile(alone, "--debug-dir", moved).require_chain(*DWARF_CHAIN)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_dwo_file_that_is_stale_or_a_fifo_costs_only_inlined_frames(tmp_path, compiler):
    program = build_split(tmp_path / "right", compiler)
    dwo = program.with_suffix(".dwo")
    place(build_split(tmp_path / "wrong", compiler, "-Dinlined_step=impostor").with_suffix(".dwo"), dwo)
    assert "impostor_[i]" not in frames_of(profile(program))

    dwo.unlink()
    os.mkfifo(dwo)
    profile(program).require_chain(*SYMBOL_CHAIN)
    with spinning(program) as pid:
        assert f"{dwo}: it is not a regular file" in diagnosis(pid, "/named")
