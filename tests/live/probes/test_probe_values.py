"""`probe --trace` records exactly the hits and values that a workload says it had."""

import pytest

from support.probes import WITH_TRACEFS, hits, marked_line, needs_uprobes
from support.product import run
from support.workloads import GO_TOOLCHAINS, build, build_go

pytestmark = needs_uprobes

SOURCE = "probe_values.c"
BUILDS = {
    "gcc-O0": ("gcc", "-O0"),
    "gcc-O2": ("gcc", "-O2"),
    "gcc-dwarf4-no-pie": ("gcc", "-O2", "-gdwarf-4", "-no-pie"),
    "gcc-split": ("gcc", "-O2", "-gsplit-dwarf"),
    "clang-O0": ("clang", "-O0"),
    "clang-O2": ("clang", "-O2"),
    "clang-lld": ("clang", "-O2", "-fuse-ld=lld"),
    "i386-O0": ("gcc", "-O0", "-m32"),
    "i386-O2": ("gcc", "-O2", "-m32"),
}


def line(mark):
    return marked_line(SOURCE, mark)


PROBES = {
    "scalars": f"{line('scalars')} tiny small negative large counter shared_record.grid[1][3]",
    "locals": f"{line('locals')} constant slot corner.y table[2] calls",
    "by_value": "by_value corner.x corner.y",
    "copied": f"{line('copied')} value",
    "returned": "with_two_returns%return $retval",
}
THROUGH_POINTERS = {
    "members": f"{line('members')} record->tag record->ready record->level record->drift "
               "record->wide record->corner.y record->total record->grid[2][1] record->title "
               "record->ratio record->share text:string middle[-1] middle[1]",
    "chains": f"{line('members')} record->note:string record->next->total",
    "computed": f"{line('computed')} inner->y",
}


def trace(program, probes, folder):
    """What was recorded and what the workload expects, each as lists by event."""
    options = [word for name, probe in probes.items() for word in ("--trace", f"{name}={probe}")]
    result = run("probe", "-x", program, *options, "--", program, folder / "expected",
                 prefix=WITH_TRACEFS)
    assert " 0 lost" in result.stderr
    return ({name: [hit for hit in lines if hit.split()[0] == name] for name in probes}
            for lines in (hits(result.stdout), (folder / "expected").read_text().splitlines()))


def refusal(program, probe, status=1):
    return run("probe", "-x", program, "-D", probe, status=status).stderr


@pytest.mark.parametrize("kind", BUILDS)
def test_counts_and_values_are_exact(kind, tmp_path):
    compiler, *flags = BUILDS[kind]
    probes = PROBES | ({} if "-m32" in flags else THROUGH_POINTERS)
    if compiler == "clang" and "-O2" in flags:
        del probes["by_value"]  # its DWARF describes only one member at a time
    recorded, expected = trace(build(SOURCE, *flags, compiler=compiler), probes, tmp_path)
    assert all(len(lines) >= 25 for lines in expected.values())
    assert recorded == expected


def test_i386_follows_a_pointer_in_a_register_and_refuses_one_in_memory(tmp_path):
    probes = {"members": "members" + THROUGH_POINTERS["members"].removeprefix(line("members"))}
    recorded, expected = trace(build(SOURCE, "-m32", "-DIN_REGISTERS"), probes, tmp_path)
    assert recorded == expected
    assert "32-bit pointer" in refusal(build(SOURCE, "-O0", "-m32"), "members text:string")


@pytest.mark.parametrize("toolchain", GO_TOOLCHAINS)
def test_go_arguments_and_results(toolchain, tmp_path):
    probes = {"entered": "main.transfer amount to.balance memo urgent",
              "returned": "main.transfer%return $retval"}
    recorded, expected = trace(build_go("probe_values.go", toolchain=toolchain), probes, tmp_path)
    for name in probes:
        assert len(expected[name]) == 20
        assert sorted(recorded[name]) == sorted(expected[name])


def test_a_librarys_variable_is_read_from_the_programs_copy():
    library = build("probe_library.c", "-DLIBRARY", "-shared", "-fPIC", name="liblevel.so")
    result = run("probe", "-x", library, "--trace", "read_level exported_level", "--",
                 build("probe_library.c", library), prefix=WITH_TRACEFS)
    assert hits(result.stdout) == [f"read_level exported_level={n}" for n in (1, 2, 3)]


def test_given_types_and_registers(tmp_path):
    probes = {"typed": "scalars a=negative:x32 b=tiny:u8 c=negative:s64 d=%dx:s32",
              "arrays": "members record->title:u8[3] middle:s32[2]",
              "all": "scalars $params"}
    recorded, _ = trace(build(SOURCE), probes, tmp_path)
    assert recorded["typed"][1] == "typed a=0xfffffc18 b=255 c=-1000 d=-1000"
    assert recorded["arrays"][3] == "arrays record->title={116,105,116} middle={0,-3}"
    assert recorded["all"][1] == f"all tiny=-1 small=65534 negative=-1000 large={2**64 - 2}"


@pytest.mark.parametrize("probe, reason", [
    ("members record->corner", "whole structure"),
    ("members record->missing", "no member missing"),
    ("members record->grid[3][0]", "outside the array"),
    ("members record->drift", "sign"),
    ("members record->tag:string", "neither a pointer nor an array"),
    ("scalars negative[1]", "neither an array nor a pointer"),
    (f"{line('computed')} inner", "cannot express"),
    ("scalars $retval", "only a return"),
    ("scalars%return $retval", "returns nothing"),
    ("with_two_returns%return value", "gone when a function returns"),
    ("scalars %xmm0", "no such register"),
])
def test_what_cannot_be_read_exactly_is_refused(probe, reason):
    assert reason in refusal(build(SOURCE), probe)


@pytest.mark.parametrize("probe, reason", [
    ("scalars tiny:u7", "not a type"),
    ("scalars a=tiny a=small", "two values are named a"),
    ("tui_top_0123456789:event=scalars", "kept for temporary probes"),
])
def test_wrong_usage(probe, reason):
    assert reason in refusal(build(SOURCE), probe, status=2)


def test_a_uretprobe_comes_with_a_warning_and_never_for_go():
    result = run("probe", "-x", build(SOURCE), "-D", "with_two_returns%return $retval")
    assert result.stdout.startswith("r:probe_probe_values/with_two_returns__return /")
    assert result.stdout.endswith(" retval=$retval:s32\n")
    assert "uretprobe" in result.stderr
    assert "crash this Go program" in refusal(build_go("probe_values.go"), "main.transfer%return")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_line_means_its_own_variable_and_a_while_counts_its_tests(compiler, level):
    program = build("probe_scopes.c", level, "-Wno-shadow", "-fno-unroll-loops", compiler=compiler)
    probes = {"inner": ("hidden", "x"), "outer": ("not hidden", "x"), "test": ("while", "")}
    options = [word for name, (mark, value) in probes.items()
               for word in ("--trace", f"{name}={marked_line('probe_scopes.c', mark)} {value}")]
    seen = hits(run("probe", "-x", program, *options, "--", program, prefix=WITH_TRACEFS).stdout)
    assert sorted(seen) == ["inner x=99", "outer x=1", *["test"] * 4]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_an_indirect_function_gets_a_warning(debug):
    program = build("probe_scopes.c", debug, "-Wno-shadow")
    assert "indirect is a GNU indirect function" in refusal(program, "indirect", status=0)
    assert refusal(program, "count_down", status=0) == ""
