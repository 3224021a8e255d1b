"""A probe fires just when its line runs, or says that it may not."""

import operator
import re
from collections import Counter

import pytest

from support import kernel
from support.probe_lines import listings, output_of, places
from support.probes import WITH_TRACEFS, hits, needs_uprobes
from support.product import run
from support.workloads import WORKLOADS, build, source_of

SOURCE = "merged_lines.c"


def true_counts(compiler):
    """clang leaves no trace of a test that it has led a path around."""
    lines = source_of(SOURCE).read_text().splitlines()
    return {number: int(found[1]) for number, line in enumerate(lines, 1)
            if (found := re.search(rf"/\* (?:with {compiler}, )?ran (\d+)", line))}


def counted(compiler, level):
    """For each line that has a known count and takes a probe: its hits, and whether it was warned of."""
    program = build(SOURCE, level, compiler=compiler)
    lines = true_counts(compiler).keys() & listings(("-x", program), SOURCE)[0].marked.keys()
    traces = [word for line in lines for word in ("--trace", f"p{line}={SOURCE}:{line}")]
    result = run("probe", "-x", program, *traces, "--", program, prefix=WITH_TRACEFS)
    fired = Counter(hits(result.stdout))
    return {line: (fired[f"p{line}"], f"{SOURCE}:{line}: the compiler" in result.stderr) for line in lines}


@needs_uprobes
def test_unoptimized_code_counts_rightly_and_needs_no_warning():
    assert counted("clang", "-O0") == {line: (count, False) for line, count in true_counts("clang").items()}


@needs_uprobes
@pytest.mark.parametrize("command", ["gcc -O2", "gcc -Os", "clang -O2"])
def test_a_count_is_right_or_warned_of(command):
    compiler, level = command.split()
    found, truth = counted(compiler, level), true_counts(compiler)
    wrong = {line for line, (count, _) in found.items() if count != truth[line]}
    warned = {line for line, (_, is_warned) in found.items() if is_warned}
    assert wrong and wrong <= warned, found
    assert len(warned - wrong) <= 1 and len(found.keys() - warned) >= 7, found


def count_lines(program, is_loosely_marked):
    """What --count-lines gives for each absolute line: its count, and what is said of it."""
    lines = source_of(SOURCE).read_text().splitlines()
    declared = {found[1]: number for number, line in enumerate(lines, 1)
                if (found := re.match(r"FRAME int (\w+)", line))}
    flags = [word for name in declared for word in ("--count-lines", name)]
    result = run("probe", *flags, "--", program, prefix=WITH_TRACEFS)
    assert ("any count may be off" in result.stderr) == is_loosely_marked
    counts = {}
    for name, rows in re.findall(r"<(\w+)@.*:0>\n((?:.+\n)+)", result.stdout):
        for count, line in re.findall(r"^([ \d]{8}\d)([ \d]{6}\d)  ", rows, re.M):
            said = re.search(rf"{name}(?::\d+, )*:{int(line)}\b.*the count (is an estimate|may be too \w+)",
                             result.stderr)
            counts[declared[name] + int(line)] = int(count), said and said[1]
    return counts


@needs_uprobes
@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "gcc -Os", "clang -O2"])
def test_line_counts_are_right_or_are_bounds(command):
    compiler, level = command.split()
    found = count_lines(build(SOURCE, level, compiler=compiler), is_loosely_marked=compiler == "clang")
    truth = true_counts(compiler)
    holds = {None: operator.eq, "is an estimate": operator.eq, "may be too low": operator.le,
             "may be too high": operator.ge}
    judged = {line: found[line] for line in found.keys() & truth.keys()}
    assert {line: (count, truth[line], said) for line, (count, said) in judged.items()
            if not holds[said](count, truth[line])} == {}
    assert sum(count == truth[line] for line, (count, _) in judged.items()) >= (len(truth) if level == "-O0" else 10)


@needs_uprobes
def test_only_a_function_with_lines_is_counted():
    for name, flags, status, words in [("validates:3", (), 2, "only a whole function"),
                                       (SOURCE, (), 2, "only a whole function"),
                                       ("validate", (), 1, "Did you mean validates"),
                                       ("validates", ("-g0",), 1, "cannot count the lines of validates")]:
        assert words in run("probe", "--count-lines", name, "--", build(SOURCE, *flags), status=status,
                            prefix=WITH_TRACEFS).stderr


def test_the_returns_that_gcc_merged_in_the_kernel():
    def point(text):
        return kernel.X86.line_of("fs/open.c", "vfs_fallocate", text)

    merged, own, copied = point("return -EINVAL"), point("return -ESPIPE"), point("IS_APPEND")
    result = run("probe", "-k", kernel.vmlinux(), "-D", merged, "-D", own, "-D", copied)
    [warning] = result.stderr.splitlines()
    assert f"{merged}: the compiler merged" in warning and point("mode & FALLOC_FL_COLLAPSE_RANGE") in warning
    # gcc made two copies of the test, and marked one.
    assert result.stdout.count(f"_L{copied.rpartition(':')[2]} ") == 2


def test_a_line_marked_on_the_way_into_a_part_has_one_site(tmp_path):
    """gcc 16 does so. Here the mark is put on the jump by hand, so that any gcc will do."""
    lines = (WORKLOADS / "lines.c").read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if "/* runs 9 */" in line)
    assembly = tmp_path / "lines.s"
    output_of("gcc", "-g", "-O2", "-S", WORKLOADS / "lines.c", "-o", assembly)
    text, count = re.subn(r"\tjmp\tsplits\.part\.0\n", rf"\t.loc 1 {number} 2 is_stmt 1\n\g<0>", assembly.read_text())
    assert count == 1
    assembly.write_text(text)
    output_of("gcc", "-g", "-O2", assembly, WORKLOADS / "lines_other.c", "-o", tmp_path / "lines")
    point = f"lines.c:{number}"
    assert len(places(("-x", tmp_path / "lines"), point)[point]) == 1


@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_functions_that_the_linker_folded(linker):
    program = build("twins.c", "-O1", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all", compiler="clang")
    for arguments in [("-D", "rare"), ("-D", "often%return"), ("-D", "often:2"), ("-L", "rare")]:
        assert "fires for all: rare, often" in run("probe", "-x", program, *arguments).stderr
    assert run("probe", "-x", program, "-D", "single").stderr == ""
