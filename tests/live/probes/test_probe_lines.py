"""probe -L, -V, -F and -D: what they print, the hard cases, and the errors."""

import re
import subprocess
from collections import Counter

import pytest

from support import kernel
from support.probe_lines import Judge, build_lines, line_of, listings, output_of, places
from support.probes import WITH_TRACEFS, hits, needs_uprobes
from support.product import CACHE, run
from support.workloads import GO_TOOLCHAINS, WORKLOADS, build, build_go, need, running, source_of


def probe(program, *args, **options):
    return run("probe", "-x", program, *args, **options)


def refusal(program, *args, status=1):
    result = probe(program, *args, status=status)
    assert result.stdout == ""
    return result.stderr


def holders(program, point, prefix=""):
    """The symbol of each site of the point."""
    judge = Judge(program, prefix=prefix)
    return sorted(judge.symbol_at(judge.address(place))[0]
                  for place in places(("-x", program), point)[point])


def test_the_layout_of_a_listing():
    assert probe(build_lines(), "-L", "sums:2-7").stdout.splitlines() == [
        f"<sums@{WORKLOADS}/lines.c:2>",
        "      2          long total = 0;",
        "         ",
        "                 /* A comment between lines with code. */",
        "      5          for (int round = 0; round < rounds; round++) {",
        "      6                  int doubled = round * 2;",
        "      7                  consume(doubled + packet->length); /* runs 66 */"]


def test_ranges():
    target, first = ("-x", build_lines(compiler="clang")), line_of("lines.c", "long sums(")
    [whole] = listings(target, "sums")
    assert whole.text[0].startswith("FRAME long sums(") and whole.text[-1] == "}"
    assert listings(target, "sums:7")[0].text == whole.text[7:]
    assert listings(target, "sums:7+2")[0].text == whole.text[7:9]
    [part] = listings(target, f"workloads/lines.c:{first + 7}+2")
    assert part.text == whole.text[7:9] and list(part.marked) == [first + 7, first + 8]
    assert len(listings(target, "lines.c")[0].text) == len((WORKLOADS / "lines.c").read_text().splitlines())
    assert "its last line is" in refusal(target[1], "-L", "sums:40")


def test_without_the_source_the_numbers_are_still_printed():
    program = build_lines(f"-fdebug-prefix-map={WORKLOADS}=/no/such/place")
    result = probe(program, "-L", "sums")
    numbers = list(listings(("-x", build_lines()), "sums")[0].marked)
    assert [int(line) for line in result.stdout.splitlines()[1:]] == numbers
    assert "/no/such/place/lines.c" in result.stderr
    assert "long total = 0;" in probe(program, "-L", "sums", "-s", WORKLOADS).stdout


def test_link_time_units_that_spell_the_directory_differently(tmp_path):
    sources = [WORKLOADS / "lines.c", WORKLOADS / "lines_other.c"]
    output_of("gcc", "-g", "-O2", "-flto", f"-fdebug-prefix-map={WORKLOADS}=.", "-c", *sources, cwd=tmp_path)
    output_of("gcc", "-g", "-O2", "-flto", "lines.o", "lines_other.o", cwd=tmp_path)
    assert {5, 7, 10} <= set(listings(("-x", tmp_path / "a.out"), "sums")[0].marked)


def test_variables_with_types_and_those_that_cannot_be_read():
    lines = probe(build_lines(), "-V", "sums:7", "-V", "forgets:5").stdout.splitlines()
    shown = [" ".join(line.split()) for line in lines]
    assert shown[0] == "Available variables at sums:7" and re.fullmatch(r"@<sums\+\d+>", shown[1])
    assert shown[2:4] == ["const struct packet * packet", "int rounds"]
    assert "int doubled" in shown
    assert any(re.fullmatch(r"int early \(.+\)", line) for line in shown)
    assert "doubled" not in probe(build_lines(), "-V", "sums:10").stdout


def test_functions_by_glob():
    assert probe(build_lines(), "-F", "*inline*").stdout.split() == ["inlines_it", "only_inlined"]
    assert probe(build_lines(), "-F", "splits*").stdout.split() == ["splits"]
    assert "splits.part.0" in probe(build_lines(), "--no-demangle", "-F").stdout.split()
    assert "no function matches" in refusal(build_lines(), "-F", "zz*")


def test_each_copy_is_a_site_but_no_piece_is_an_entry():
    program = build_lines()
    assert {"splits.part.0", "has_cold_part.cold"} <= set(Judge(program).symbols)
    assert holders(program, "everywhere") == ["everywhere", "inlines_it", "inlines_it"]
    assert set(holders(program, "splits")) == {"splits", "calls_splits"}
    assert holders(program, "splits:5") == ["splits.part.0"]
    assert holders(program, "splits.part.0") == ["splits.part.0"]
    assert holders(program, "has_cold_part") == ["has_cold_part"]
    assert set(holders(program, "only_inlined")) == {"has_cold_part", "has_cold_part.cold"}
    assert "inlined in inlines_it at lines.c:" in probe(program, "-V", "everywhere").stdout


def test_static_functions_of_one_name():
    program = build_lines()
    assert [listing.file for listing in listings(("-x", program), "twin")] == [
        f"{WORKLOADS}/lines.c", f"{WORKLOADS}/lines_other.c"]
    found = places(("-x", program), "twin", "twin@lines.c", "twin@workloads/lines_other.c")
    both, first, second = found.values()
    assert len(first) == len(second) == 1 and sorted(both) == sorted(first + second)
    assert "There is one in" in refusal(program, "-D", "twin@other.c")
    assert holders(program, "lines_scale") == ["lines_other", "sums"]


@pytest.mark.parametrize("label, words", [("end", "very end"), ("elsewhere", "outside")])
def test_an_inlined_entry_outside_its_caller_is_skipped(label, words, tmp_path):
    text = output_of("gcc", "-g", "-O2", "-dA", "-S", "-o", "-", WORKLOADS / "lines.c")
    entry, end = re.search(r"^inlines_it:.*?^(\.LBI\d+):.*?^(\.LFE\d+):", text, re.M | re.S).groups()
    target = end if label == "end" else "chooses"
    changed, count = re.subn(rf"\.quad\t{entry}\t", f".quad\t{target}\t", text)
    assert count == 1
    (tmp_path / "moved.s").write_text(changed)
    output_of("gcc", "-g", "-O2", "moved.s", WORKLOADS / "lines_other.c", cwd=tmp_path)
    assert holders(tmp_path / "a.out", "everywhere") == ["everywhere", "inlines_it"]
    for action in ("-D", "-L"):
        [note] = probe(tmp_path / "a.out", action, "everywhere").stderr.splitlines()
        assert "skipped" in note and "inlines_it" in note and words in note


def counted_lines(source):
    lines = source_of(source).read_text().splitlines()
    return {number: int(found[1]) for number, line in enumerate(lines, 1)
            if (found := re.search(r"[*/] runs (\d+)", line))}


def require_counts(program, source, entries):
    expected = {f"{source}:{line}": count for line, count in counted_lines(source).items()} | entries
    traces = [word for i, point in enumerate(expected) for word in ("--trace", f"p{i}={point}")]
    counts = Counter(hits(probe(program, *traces, "--", program, prefix=WITH_TRACEFS).stdout))
    assert {point: counts[f"p{i}"] for i, point in enumerate(expected)} == expected


@needs_uprobes
@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"])
def test_a_probe_fires_once_each_time_its_line_runs(command):
    compiler, level = command.split()
    require_counts(build_lines(level, compiler=compiler), "lines.c",
                   {"everywhere": 36, "splits": 36, "only_inlined": 24, "locks": 12})


@needs_uprobes
def test_a_go_entry_fires_once_though_the_stack_grows():
    require_counts(build_go("lines_methods.go"), "lines_methods.go", {"main.small": 500})


def test_a_site_moves_off_a_locked_instruction_or_says_why():
    program = build_lines()
    judge = Judge(program)
    code = judge.instructions(*judge.symbols["locks"][0])
    first, second = sorted(code)[:2]
    assert code[first].startswith("lock")
    assert judge.address(places(("-x", program), "locks")["locks"][0]) == second
    listed = probe(program, "-L", "locks")
    assert 2 not in listings(("-x", program), "locks")[0].marked
    assert re.search(r"2 of locks can take no probe: .*lock prefix", listed.stderr)
    assert "lock prefix" in refusal(program, "-D", "locks:2")


def test_offsets():
    program = build_lines()
    judge = Judge(program)
    start, size = judge.symbols["consume"][0]
    second = sorted(judge.instructions(start, size))[1] - start
    assert judge.address(*places(("-x", program), f"consume+{second:#x}")[f"consume+{second:#x}"]) == start + second
    assert "inside an instruction" in refusal(program, "-D", f"consume+{second - 1}")
    assert "past the end" in refusal(program, "-D", f"consume+{size}")
    assert "only inlined" in refusal(program, "-D", "only_inlined+4")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_names(compiler):
    program = build("lines_names.cc", compiler=compiler)
    counts = {"ns::Box::run": 2, "ns::Box<int>::run": 1, '"ns::Box<unsigned long>::run"': 1,
              "Box::run": 2, "ns::overloaded": 2, "overloaded": 1, '"ns::overloaded(int)"': 1,
              '"ns::Box<int>::operator="': 1, "ns::Box::operator<": 1, "ns::hidden": 1,
              "ns::Counter::~Counter": 1, "_ZN2ns10overloadedEi": 1, "ns::Box::run:2": 2}
    assert {point: len(at) for point, at in places(("-x", program), *counts).items()} == counts
    assert len(listings(("-x", program), "ns::overloaded")) == 2
    assert len(listings(("-x", program), "ns::Box::run")) == 1
    assert "Did you mean ns::Box<int>::run" in refusal(program, "-L", "ns::Bax::run")
    [outer] = listings(("-x", program), "with_lambda")
    assert {6, 7, 8} <= set(outer.marked) and 3 not in outer.marked


def test_rust_paths():
    program = build("lines_paths.rs")
    counts = {"lines_paths::work::step": 1, "crate::work::step:1": 1, "work::Meter::add": 1,
              "lines_paths::work::mix": 1, "lines_paths::work::twice": 2}
    assert {point: len(at) for point, at in places(("-x", program), *counts).items()} == counts
    assert re.search(r"u64 +amount\n", probe(program, "-V", "lines_paths::work::Meter::add").stdout)


def test_a_rust_string_whose_bytes_are_gone_is_not_shown_as_readable():
    program = build("lines_paths.rs")
    assert re.search(r"&str +text +\(optimized out", probe(program, "-V", "lines_paths::measure").stdout)
    assert "optimized out" in refusal(program, "-D", "lines_paths::measure text")
    assert probe(program, "-D", "lines_paths::measure text.length").stdout


def test_the_overload_that_has_the_variable_gives_the_reason():
    for name, reason in (("number[1]", "neither an array nor a pointer"), ("text->x", "no members")):
        assert reason in refusal(build("lines_names.cc"), "-D", f"ns::overloaded {name}")


@pytest.mark.parametrize("toolchain", ["debian", "current"])
def test_go(toolchain):
    program = build_go("lines_methods.go", toolchain=toolchain)
    for name, start in [("main.main", "func main("), ("main.(*meter).add", "func (m *meter) add("),
                        ("runtime.findRunnable", "func findRunnable(")]:
        [listing] = listings(("-x", program), name)
        assert listing.marked[0].startswith(start) and len(listing.marked) >= 3
    # Its entry has no file, and in older Go no line either.
    assert "return value*3" in "".join(listings(("-x", program), "main.small")[0].marked.values())
    assert "Did you mean runtime.findRunnable?" in refusal(program, "-L", "findrunnable")
    assert re.search(r"depth=%ax:s64 calls=@", probe(program, "-D", "main.descend depth calls").stdout)


def test_a_go_test_binary(tmp_path):
    (tmp_path / "go.mod").write_text("module example.org/deep/path\n")
    (tmp_path / "sum_test.go").write_text(
        'package path\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {\n\tt.Log(1 + 2)\n}\n')
    subprocess.run([need(GO_TOOLCHAINS["debian"]), "test", "-c", "-vet=off", "-o", "test"], check=True,
                   cwd=tmp_path, env={"GOCACHE": str(CACHE / "go-build"), "HOME": str(tmp_path),
                                      "CGO_ENABLED": "0"})
    for name in ("example.org/deep/path.TestSum", "path.TestSum"):
        assert "t.Log(1 + 2)" in listings(("-x", tmp_path / "test"), name)[0].marked[1]
    # Its source was generated, and is gone.
    assert 0 in listings(("-x", tmp_path / "test"), "main.main")[0].marked


@pytest.mark.parametrize("prefix, registers, skipped", [
    ("aarch64-linux-gnu-", ("%x0", "%x1"), 0),
    ("powerpc64-linux-gnu-", ("%gpr3", "%gpr4"), 0),
    ("powerpc64le-linux-gnu-", ("%gpr3", "%gpr4"), 8)])
def test_other_architectures(prefix, registers, skipped):
    program = build_lines(compiler=prefix + "gcc")
    judge = Judge(program, prefix=prefix)
    [(start, _)] = judge.symbols.get("sums") or judge.symbols[".sums"]
    stripped = build_lines("-g0", compiler=prefix + "gcc")
    for file in (program, stripped):
        assert judge.address(*places(("-x", file), "sums")["sums"]) == start + skipped
    assert probe(program, "-D", "sums packet->length rounds").stdout.split()[2:] == [
        f"packet_length=+8({registers[0]}):s32", f"rounds={registers[1]}:s32"]


def test_a_process_with_its_libraries():
    with running(need("cat"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        process.stdout.readline()
        assert "libc.so.6:0x" in run("probe", "-p", process.pid, "-D", "malloc bytes").stdout
        said = run("probe", "-p", process.pid, "-D", "malloc_trimm", status=1).stderr
        assert "Did you mean malloc_trim [libc.so.6]?" in said
    assert "no process" in run("probe", "-p", process.pid, "-F", status=1).stderr


def test_errors_tell_their_causes_apart():
    program, bare = build_lines(), build_lines("-g0")
    for arguments, words in [
            (("-L", "summs"), ["no such function", "Did you mean sums?"]),
            (("-L", "only_inlinde"), ["Did you mean only_inlined?"]),
            (("-L", "absent.c"), ["no such source file"]),
            (("-D", "sums:3"), ["line 3 has no code", "nearest lines", "are 2 and 5"]),
            (("-D", f"sums:{line_of('lines.c', 'long total = 0')}"), ["write lines.c:"]),
            (("-D", "sums:7 doubeld"), ["no variable named doubeld", "Did you mean doubled?"]),
            (("-D", "forgets:5 dead"), ["optimized out"]),
            (("-D", "only_inlined%return"), ["only inlined"])]:
        said = refusal(program, *arguments)
        assert all(part in said for part in words), said
    for arguments in [("-L", "sums"), ("-V", "sums"), ("-D", "sums:7"), ("-D", "sums rounds")]:
        said = refusal(bare, *arguments)
        assert "debug" in said and "-g" in said and "no such function" not in said, said
    assert holders(bare, "sums") == ["sums"]


@pytest.mark.parametrize("arguments", [
    (), ("-L", "sums:x"), ("-L", "sums:5-2"), ("-D", "sums%enter"), ("-D", "sums a->"),
    ("-L", "sums", "-F"), ("-L", "sums", "-m", "md4"), ("-D", "9lives=sums")])
def test_wrong_usage(arguments):
    assert refusal("/no/such/program", *arguments, status=2)


def test_a_kernel_function_that_is_only_inlined():
    definitions = run("probe", "-k", kernel.vmlinux(), "-D", "kmalloc").stdout.splitlines()
    assert len({line.split()[1] for line in definitions}) == len(definitions) > 300


def test_sites_that_the_kernel_would_refuse():
    reasons = {"vsnprintf": "no ftrace site", "do_int3": "blacklist", "start_kernel": "frees",
               "do_syscall_64": "forbids"}
    arguments = [word for name in reasons for word in ("-D", name)]
    result = run("probe", "-k", kernel.vmlinux(), *arguments, status=1)
    assert result.stdout == ""
    for line, (name, reason) in zip(result.stderr.splitlines(), reasons.items(), strict=True):
        assert name in line and reason in line


def test_a_module():
    files = ("-k", kernel.vmlinux(), "--symfs", kernel.ROOT, "-s", kernel.source_dir())
    [listing] = listings((*files, "-m", "sha3_generic"), "crypto_sha3_update")
    assert "sctx->partial + len" in listing.marked[10]
    by_path = ("-m", kernel.module_debug_file("sha3_generic"))
    assert listings(by_path, "crypto_sha3_update")[0].marked.keys() == listing.marked.keys()
    [place] = places(by_path, "crypto_sha3_update:10")["crypto_sha3_update:10"]
    assert place.startswith("sha3_generic:crypto_sha3_update+")
    said = run("probe", *files, "-L", "crypto_sha3_update", status=1).stderr
    assert "in the module sha3_generic" in said and "-m sha3_generic" in said
