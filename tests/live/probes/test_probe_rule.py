"""A line is marked if and only if -D accepts it, and each site starts an instruction of that line or just ahead,
inside that function. objdump and addr2line are the judges. RULE_SAMPLE=N takes larger samples."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import kernel
from support.probe_lines import Judge, build_lines, listings, output_of, parse_listings, places
from support.product import run
from support.workloads import WORKLOADS, build, build_go, need, source_of

SAMPLE = int(os.environ.get("RULE_SAMPLE", "8"))
SEED = int(os.environ.get("RULE_SEED", "1"))
LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")
RUNTIME = re.compile(r"_.*|.*register_tm_clones|frame_dummy|call_weak_fn|init_have_lse_atomics|printf|atoi|\d+\.plt.*")


def sites_of_marked_lines(target, name, marked, last):
    """Asks -D for every line up to two past the last, and requires the marked ones to be taken."""
    found = places(target, *[f'"{name}":{line}' for line in range(last + 3)], status=1)
    accepted = {int(point.rpartition(":")[2]): at for point, at in found.items() if at}
    assert set(accepted) == set(marked), f"-L and -D differ on {name}"
    return accepted


def run_from(code, address):
    """A site may stand one instruction ahead of its line, where other lines share the line's own."""
    jump = re.match(r"(?:jmp|b) +(\w+) <", code.get(address, ""))
    return [address, int(jump[1], 16) if jump else min((at for at in code if at > address), default=address)]


def check_rule(target, judge, names, symbol=lambda name: name):
    """Returns the sites, and for each function the declaration lines that would fit them."""
    claims = []
    for name in names:
        found = listings(target, f'"{name}"')
        marked = {line for listing in found for line in listing.marked}
        if not marked:
            run("probe", *target, "-D", f'"{name}"', status=1)
            continue
        accepted = sites_of_marked_lines(target, name, marked, max(marked))
        files = {Path(listing.file).name for listing in found}
        claims += [(name, files, line, judge.address(place))
                   for line, at in accepted.items() for place in at[:40]]

    addresses = sorted({claim[3] for claim in claims})
    code, ahead = {}, {}
    for address in addresses:
        _, start, size = judge.symbol_at(address)
        if start not in code:
            code[start] = judge.instructions(start, size)
        ahead[address] = run_from(code[start], address)
    frames, rows = judge.frames(addresses), judge.rows(sorted({a for run in ahead.values() for a in run}))
    bases, edges = {}, []
    for name, files, line, address in claims:
        start = judge.symbol_at(address)[1]
        assert address in code[start], f"{name}:{line} at {address:#x} is inside an instruction"
        if line == 0:
            continue
        lines_here = rows[address] | {frame[1:] for frame in frames[address]}
        lines_here |= {row for following in ahead[address] for row in rows[following]}
        # Each site of a function must agree on the line that it is declared on.
        bases.setdefault(name, []).append(
            (line, address, {number - line for file, number in lines_here if file in files}))
        functions = {symbol(frame[0]) for frame in frames[address]}
        functions |= {symbol(alias) for alias in judge.names_at[start]}
        if symbol(name) not in functions:
            # gcc marks an inlined statement that has no code of its own on the next instruction.
            assert rows[address], f"{name}:{line} at {address:#x} is in {functions}"
            edges.append((name, line, address))
    assert len(edges) <= len(claims) // 10, edges
    return claims, bases


def require_lines(bases, declared):
    for name, sites in bases.items():
        for line, address, possible in sites:
            assert possible & declared(name), f"{address:#x} is not on {name}:{line}"


def declared_in(*sources):
    """The lines on which the workloads define a function of that name, read from their text."""
    lines = [pair for source in sources
             for pair in enumerate(source_of(source).read_text().splitlines(), 1)]

    def declared(name):
        name = without_suffix(name)
        word = re.escape(re.sub(r"(::)?<[\w ]+>", "", name).replace("::", ".").rpartition(".")[2])
        definition = rf"(^\S|FRAME|\bfn\b)(.*[ :&])?{word}(<.*>)?\(.*[^;]$"
        return {number for number, text in lines if re.search(definition, text)}

    return declared


def without_suffix(name):
    return re.sub(r"\.(part|cold|isra|constprop|lto_priv|\d+)\b.*", "", name).lstrip(".")


def last_word(name):
    """For C++ and Rust, whose names each tool spells in its own way."""
    bare = re.sub(r"::h[0-9a-f]{16}$|<[\w ]+>|\(anonymous namespace\)", "", name)
    return re.split(r"::| ", bare.partition("(")[0])[-1]


def check_c_program(program, prefix=""):
    names = [name for name in run("probe", "-x", program, "-F").stdout.split()
             if not RUNTIME.fullmatch(name)]
    assert {"main", "twin", "only_inlined", "lines_scale", "everywhere", "splits"} <= set(names)
    claims, bases = check_rule(("-x", program), Judge(program, prefix=prefix), names,
                               without_suffix)
    require_lines(bases, declared_in("lines.c", "lines_other.c", "lines.h"))
    assert len(claims) > 70


@pytest.mark.parametrize("command", [
    "gcc -O0 -gdwarf-4", "gcc -O2", "gcc -O2 -gdwarf-4 -gz", "gcc -O2 -flto", "gcc -O2 -m32",
    "clang -O0", "clang -O2", "clang -O2 -gdwarf-4 -flto -fuse-ld=lld"])
def test_every_function_of_a_c_program(command):
    compiler, *flags = command.split()
    check_c_program(build_lines(*flags, compiler=compiler))


@pytest.mark.parametrize("prefix", ["aarch64-linux-gnu-", "powerpc64-linux-gnu-",
                                    "powerpc64le-linux-gnu-"])
def test_every_function_for_another_architecture(prefix):
    check_c_program(build_lines(compiler=prefix + "gcc"), prefix)


def everything_about(program):
    """Marks, sites and variables, which must not depend on how the DWARF is stored."""
    marked = [f"{Path(listing.title).name.rpartition(':')[0]}:{line}"
              for file in ("lines.c", "lines.h") for listing in listings(("-x", program), file)
              for line in listing.marked]
    variables = run("probe", "-x", program, *[w for point in marked for w in ("-V", point)]).stdout
    return places(("-x", program), *marked), variables


@pytest.mark.parametrize("compiler, version", [("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5)])
def test_split_dwarf_changes_nothing(compiler, version, tmp_path):
    flags = [need(compiler), "-g", "-O2", f"-gdwarf-{version}", "-gsplit-dwarf"]
    subprocess.run([*flags, "-c", WORKLOADS / "lines.c", WORKLOADS / "lines_other.c"],
                   cwd=tmp_path, check=True)
    subprocess.run([*flags, "lines.o", "lines_other.o", "-o", "lines"], cwd=tmp_path, check=True)
    assert (tmp_path / "lines.dwo").exists()
    whole = build_lines(f"-gdwarf-{version}", compiler=compiler)
    split, expected = everything_about(tmp_path / "lines"), everything_about(whole)
    # In split DWARF 4, gcc 12 ends some of a variable's ranges two bytes early.
    reasons = r"  \(.*\)" if (compiler, version) == ("gcc", 4) else ""
    assert split[0] == expected[0]
    assert re.sub(reasons, "", split[1]) == re.sub(reasons, "", expected[1])


def test_dwz_and_zstd_change_nothing(tmp_path):
    whole = build_lines()
    expected = everything_about(whole)
    first, second = shutil.copy(whole, tmp_path / "first"), shutil.copy(whole, tmp_path / "second")
    output_of("dwz", "-m", tmp_path / "common", first, second)
    assert "alt" in output_of("readelf", "--debug-dump=info", first)
    assert everything_about(first) == expected
    output_of("objcopy", "--compress-debug-sections=zstd", whole, tmp_path / "zstd")
    assert everything_about(tmp_path / "zstd") == expected


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_every_function_of_a_cpp_program(compiler):
    program = build("lines_names.cc", compiler=compiler)
    names = [name for name in run("probe", "-x", program, "-F").stdout.splitlines()
             if not RUNTIME.fullmatch(name) and "operator()" not in name]
    claims, bases = check_rule(("-x", program), Judge(program), names, last_word)
    require_lines(bases, declared_in("lines_names.cc"))
    assert len(claims) > 30


def test_every_function_of_a_rust_program():
    program = build("lines_paths.rs")
    names = run("probe", "-x", program, "-F", "lines_paths::*").stdout.splitlines()
    claims, bases = check_rule(("-x", program), Judge(program), names, last_word)
    require_lines(bases, declared_in("lines_paths.rs"))
    assert len(claims) > 12


def require_one_declaration(bases):
    """Where the source is not at hand: one line fits as the declaration for all the sites."""
    for name, sites in bases.items():
        assert set.intersection(*[possible for _, _, possible in sites]), f"{name}: {sites}"


@pytest.mark.parametrize("toolchain", ["debian", "current"])
def test_a_go_program_and_a_sample_of_its_runtime(toolchain):
    program = build_go("lines_methods.go", toolchain=toolchain)
    judge = Judge(program)
    runtime = sorted(name for name in judge.symbols if re.fullmatch(r"runtime\.[a-z]\w+", name))
    names = ["main.main", "main.descend", "main.(*meter).add", "main.small", "runtime.findRunnable",
             *random.Random(SEED).sample(runtime, SAMPLE // 2)]
    claims, bases = check_rule(("-x", program), judge, names)
    require_one_declaration(bases)
    assert len(claims) > 100


def sample_of_functions(target, judge):
    """Functions with one symbol and one place in the source, as the judge cannot tell twins."""
    names = sorted(name for name, spans in judge.symbols.items()
                   if len(spans) == 1 and name.isidentifier() and spans[0][1] > 64)
    chosen = []
    for name in random.Random(SEED).sample(names, len(names)):
        listed = run("probe", *target, "-L", name, status=None)
        found = parse_listings(listed.stdout)
        assert found or "has no lines for" in listed.stderr, listed.stderr
        if len(found) == 1 and found[0].title.startswith(f"{name}@"):
            chosen.append(name)
        if len(chosen) == SAMPLE:
            return chosen
    raise AssertionError("too few functions")


def test_a_sample_of_libc():
    build_id = re.search(r"Build ID: (\w\w)(\w+)", output_of("readelf", "-n", LIBC))
    debug_file = Path("/usr/lib/debug/.build-id", build_id[1], f"{build_id[2]}.debug")
    if not debug_file.exists():
        pytest.skip("libc6-dbg is not installed")
    target, judge = ("-x", LIBC), Judge(LIBC, debug_file)
    claims, bases = check_rule(target, judge, sample_of_functions(target, judge),
                               lambda name: without_suffix(name).removeprefix("__GI_").lstrip("_"))
    require_one_declaration(bases)
    assert len(claims) > 5 * SAMPLE


def test_a_sample_of_the_kernel():
    target, judge = ("-k", kernel.vmlinux()), Judge(kernel.vmlinux())
    claims, bases = check_rule(target, judge, sample_of_functions(target, judge), without_suffix)
    require_one_declaration(bases)
    assert len(claims) > 5 * SAMPLE
