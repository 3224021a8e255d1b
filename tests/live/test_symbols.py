"""Names from symbol tables: each linker and language, stubs, aliases, and code with no name."""

import re

import pytest

from support.objects import (DWARF_CHAIN, FAST, SYMBOL_CHAIN, diagnosis, frames_of, profile,
                             require_unnamed, spinning, stripped, tool)
from support.product import record, run
from support.terminal import tui_top
from support.workloads import build, build_go


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-no-pie"), ("gcc", "-pie -fPIE"), ("gcc", "-static"), ("gcc", "-static-pie"),
    ("gcc", "-fuse-ld=mold"), ("gcc", "-fuse-ld=mold -no-pie"), ("gcc", "-Wl,--build-id=none"),
    ("clang", "-fuse-ld=lld"), ("clang", "-fuse-ld=lld -no-pie"), ("gcc", "-m32"),
    ("gcc", "-flto"), ("clang", "-flto -fuse-ld=lld"),
])
def test_every_way_of_linking(compiler, flags):
    profile(build("named.c", *flags.split(), compiler=compiler)).require_chain(*DWARF_CHAIN)


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_musl(flags):
    profile(build("named.c", *flags, compiler="musl-gcc")).require_chain(*DWARF_CHAIN)


def test_cxx_names_are_demangled_without_arguments():
    program = build("mangled.cc")
    profile(program).require_chain("main", "shapes::Box<int>::run", "shapes::Box<int>::operator()",
                                   "(anonymous namespace)::spin")
    assert "_ZN6shapes3BoxIiE3runEPKci" in frames_of(profile(program, "--no-demangle"))


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_names_are_demangled_without_hashes(flags):
    stacks = record(*FAST, "--no-inline", "--", build("mangled.rs", *flags))
    stacks.require_chain("mangled::main", "mangled::work::step", "mangled::work::spin")


@pytest.mark.parametrize("debug", ["0", "2"])
def test_rust_v0_functions_are_found_as_they_are_called(debug):
    program = build("methods.rs", "-Csymbol-mangling-version=v0", *(["-Cstrip=debuginfo"] if debug == "0" else []))
    for name, copies in {"Meter::add": 1, "methods::Meter::add": 1, "Meter::drop": 1, "Table::first": 1,
                         "widen": 2, "methods::widen": 2}.items():
        assert len(run("probe", "-x", program, "-D", name).stdout.splitlines()) == copies, name


def test_go_names_are_the_same_stripped_or_not():
    def functions(*flags):
        listed = run("probe", "-x", build_go("go_chains.go", *flags), "-F", "runtime.*").stdout
        return set(listed.split())

    assert {"runtime.goexit", "runtime.mallocgc"} <= functions("-ldflags=-s -w") <= functions()


@pytest.fixture(scope="module", name="awkward")
def awkward_program():
    second = build("awkward_names.c", "-c", "-DSECOND_FILE", name="second.o")
    return build("awkward_names.c", second)


def test_aliases_pieces_and_labels(awkward):
    stacks = record(*FAST, "--", awkward, 0.3)
    leaves = {stack[-1] for stack, count in stacks.items() if count >= 20}
    assert leaves == {"twin", "plain_name", "specialised.constprop.0", "with_cold_part.cold", "with_labels"}


def test_two_functions_of_one_name_are_two_rows(awkward):
    table = run("--stdio", "--no-children", *FAST, "--", awkward, 0.3).stdout
    rows = re.findall(r"\[\.\] (twin.*)", table)
    assert len(rows) == len(set(rows)) == 2, table


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold", "-Wl,-z,ibtplt", "-no-pie -s", "-m32", "-m32 -no-pie",
    "-m32 -fuse-ld=mold",
])
def test_stubs_and_the_vdso(flags):
    program = build("stub_calls.c", "-fno-builtin", *flags.split())
    faults = record("-e", "page-faults", "-c", 1, "--", program, 0)
    assert faults.through("labs@plt").total() >= 90, faults.show()
    stacks = profile(program)
    assert any(frame.startswith("__vdso_clock_gettime") for frame in frames_of(stacks)), stacks.show()


def test_unnamed_code_is_one_row_for_each_function(tmp_path):
    whole = build("named.c")
    stacks = profile(stripped(whole, tmp_path / "named"))
    starts = {line.split()[2]: int(line.split()[0], 16)
              for line in tool("nm", "--defined-only", whole).splitlines()}
    stacks.require_chain(*(f"[named+{starts[name]:#x}]" for name in SYMBOL_CHAIN))
    assert stacks.share(lambda stack: stack[-1] == require_unnamed(stacks)) > 0.9


def test_unnamed_code_comes_with_a_reason_and_a_remedy(tmp_path):
    with spinning(stripped(build("named.c"), tmp_path / "named")) as pid:
        said = diagnosis(pid, "/named")
    for part in ("stripped", "/usr/lib/debug", "--debug-dir", "DEBUGINFOD_URLS"):
        assert part in said


def test_the_details_pane_says_so_too(tmp_path):
    program = stripped(build("named.c"), tmp_path / "named")
    with tui_top("-e", "cpu-clock:u", "--", program, 0.1, size=(160, 40)) as screen:
        screen.wait_for_selected("[named+0x")
        screen.press("i")
        screen.wait_for("the file is stripped", "--debug-dir")
        screen.press("Escape")
        screen.wait_until_gone("the file is stripped")
        screen.quit()


@pytest.mark.parametrize("machine", ["aarch64", "powerpc64", "powerpc64le"])
def test_a_function_of_another_architecture_is_placed_by_its_symbol(machine):
    """A probe goes where calls arrive: past an ELFv1 descriptor, and at ELFv2's local entry."""
    library = build("plugin.c", "-g0", "-shared", "-fPIC", "-nostdlib", compiler=f"{machine}-linux-gnu-gcc")
    listing = tool(f"{machine}-linux-gnu-objdump", "-dF", library)
    start = int(re.search(r"<\.?run_plugin> \(File Offset: (\w+)\):", listing)[1], 16)
    definition = run("probe", "-x", library, "-D", "run_plugin").stdout
    assert definition.split()[1] == f"{library}:{start + (8 if machine == 'powerpc64le' else 0):#x}"


def without_section_headers(tmp_path, *flags):
    image = bytearray(build("named.c", *flags).read_bytes())
    image[0x28:0x30] = bytes(8)
    image[0x3c:0x40] = bytes(4)
    program = tmp_path / "named"
    program.write_bytes(image)
    program.chmod(0o755)
    return program


def test_a_program_without_section_headers_still_unwinds(tmp_path):
    stacks = profile(without_section_headers(tmp_path))
    stacks.require_chain(require_unnamed(stacks))


def test_it_keeps_the_names_that_it_exports(tmp_path):
    stacks = profile(without_section_headers(tmp_path, "-rdynamic"))
    assert stacks.share(lambda stack: "main" in stack) > 0.8, stacks.show()
