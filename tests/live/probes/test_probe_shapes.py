"""Values that need no debug data, that are put together here, or that are decoded."""

import re
import subprocess

import pytest

from support.probes import WITH_TRACEFS, hits, marked_line, needs_uprobes
from support.product import run
from support.workloads import build, build_go, need, source_of

pytestmark = needs_uprobes

SOURCE = "probe_shapes.c"
DEVICE = ('{mode=%s,drift=-4,label="a \\"disk\\"",missing=0x0,open=%s,span={first=5,second=-6},'
          'grid={{1,2},{3,4}},ratio=0.5,word=258,low=2}')


def trace(program, *probes, flags=()):
    """The hits, with every address as ADDRESS; and stderr."""
    options = [word for probe in probes for word in ("--trace", probe)]
    result = run("probe", "-x", program, *flags, *options, "--", program, prefix=WITH_TRACEFS)
    return [re.sub(r"0x[0-9a-f]{10,12}\b", "ADDRESS", hit) for hit in hits(result.stdout)], result.stderr


def refusal(program, probe, status=1):
    return run("probe", "-x", program, "--dry-run", "--trace", probe, "--", program, status=status).stderr


def test_a_stripped_program_is_read_by_convention_offset_and_symbol():
    program = build(SOURCE, "-s", "-rdynamic")
    seen, _ = trace(program, "numbered $arg1 $arg6:s64 $arg7 $arg8:u8 $arg9:string +1($arg9):string "
                             "+8($arg10):s64 *$arg10 $comm",
                    "in_registers raw=@counter @counter:s32 @table+16:u64 all=@table:s64[4] @banner:string",
                    "decoded $arg4:symbol $arg5:symbol")
    assert seen == [
        "decoded arg4=open_disk arg5=table+0x8",
        "decoded arg4=0x0 arg5=counter",
        "decoded arg4=exit arg5=0x8",
        'in_registers raw=0xfffffffd counter=-3 table+16=30 all={10,20,30,40} banner="hello"',
        'numbered arg1=0x1 arg6=6 arg7=0x7 arg8=8 arg9="ninth" +1($arg9)="inth" +8($arg10)=-6 *$arg10=0x5 '
        'comm="probe_shapes"']
    said = refusal(program, "numbered a")
    assert said.index("$arg1") < said.index("DEBUGINFOD_URLS")
    assert "Did you mean counter" in refusal(program, "numbered @countr")
    assert "entry" in refusal(build(SOURCE), f"{marked_line(SOURCE, 'whole')} $arg1")


@pytest.mark.parametrize("flags", [["-O0"], ["-m32"]])
def test_numbered_arguments_beside_named_ones(flags):
    seen, _ = trace(build(SOURCE, *flags), "alone=numbered $arg2:s32 $arg8:s32", "mixed=numbered a $arg2:s32 $arg8:s32")
    assert sorted(seen) == ["alone arg2=2 arg8=8", "mixed a=1 arg2=2 arg8=8"]


def test_go_has_its_own_registers(tmp_path):
    program = build_go("probe_values.go")
    result = run("probe", "-x", program, "--trace", "main.transfer amount $arg1:s64 urgent $arg5:u8", "--",
                 program, tmp_path / "expected", prefix=WITH_TRACEFS)
    seen = hits(result.stdout)
    assert len(seen) == 20
    assert all(re.fullmatch(r"\w+ amount=(-?\d+) arg1=\1 urgent=(\d) arg5=\2", hit) for hit in seen), seen


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
def test_whole_structures(compiler, level):
    seen, _ = trace(build(SOURCE, level, compiler=compiler), "in_registers pair table",
                    f"w={marked_line(SOURCE, 'whole')} req *device device->grid[1]", "l=whole *large")
    assert [hit for hit in seen if hit[0] != "l"] == [
        f'w req={{len=5,mode=7,name="disk0"}} *device={DEVICE % (2, "ADDRESS")} device->grid[1]={{3,4}}',
        'w req={len=-1,mode=0,name="fullname"} *device=<fault> device->grid[1]=<fault>',
        "in_registers pair={first=3,second=-4} table={10,20,30,40}"]
    assert seen[0] == "l *large={head=1,body={" + "0," * 64 + "...},...}"


def test_vars_has_structures_last_and_names_what_it_leaves_out():
    program, point = build(SOURCE), marked_line(SOURCE, "whole")
    seen, said = trace(program, f"w={point} $vars", f"i={marked_line(SOURCE, 'implicit')} $vars")
    assert seen[0] == 'w device=ADDRESS large=ADDRESS req={len=5,mode=7,name="disk0"}'
    assert "left out: both (a pointer that was optimized out)" in said
    lasting = run("probe", "-x", program, "-D", f"{point} $vars")
    assert "req" not in lasting.stdout
    assert "left out: req (a whole structure or array, which only --trace reads)" in lasting.stderr


def test_a_named_value_says_how_one_of_vars_is_read():
    seen, _ = trace(build(SOURCE), "a=decoded $params flags:x32", "b=decoded flags:x32 $params")
    assert [re.findall(r" flags=(\w+)", hit) for hit in seen[:2]] == [["0x5"]] * 2


def test_a_member_that_is_a_macro_leads_to_the_nested_one():
    assert "may stand for span.second" in refusal(build(SOURCE), "whole device->dev_second")


def test_rusts_enums_tuples_and_strings_inside_a_structure():
    seen, _ = trace(build("probe_forms.rs", "-Copt-level=0"), "h=handle r=*request")
    assert seen == ['h r={name="disk0",limit=Some(3),peer=None,path="/a",span=(1,-2),reply=Code(-4,9)}',
                    'h r={name="",limit=None,peer=Some("disk"),path="",span=(0,0),reply=Empty}',
                    'h r={name="",limit=None,peer=None,path="",span=(0,0),reply=Moved{to="isk0"}}']


def test_computed_values():
    program = build(SOURCE)
    point = marked_line(SOURCE, "computed")
    names = "next triple half least low rest wide is_negative span->second *global global:symbol"
    seen, _ = trace(program, f"c={point} {names}", f"i={marked_line(SOURCE, 'implicit')} both->second *both")
    # gcc 12 divides the register without extending its sign, and gdb prints 2147483644 for -7 / 2.
    assert [re.sub("half=(-3|<unavailable>)", "half=negative", hit) for hit in seen if hit[0] == "c"] == [
        f"c next={n + 1} triple={3 * n - m} half={half} least={min(n, m)} low={m >> 2 & 7} rest={m % 5} "
        f"wide={n * 1000} is_negative={int(n < 0)} span->second=-6 *global=30 global=table+0x10"
        for n in range(-7, 30, 12) for m, half in [((n + 20) * 3 % 31, n // 2 if n > 0 else "negative")]]
    assert seen[-1] == "i both->second=22 *both={first=11,second=22}"
    assert "Use --trace" in run("probe", "-x", program, "-D", f"{point} triple", status=1).stderr
    assert "(" not in run("probe", "-x", program, "-V", point).stdout


def test_decoding_names_only_what_the_type_supports():
    program = build(SOURCE)
    probes = ("decoded mode flags level op data n=mode:u32", "whole *device", "r=open_disk%return $retval")
    seen, _ = trace(program, *probes, flags=["--decode"])
    assert seen == [
        "decoded mode=MODE_FAST flags=READ|SYNC level=LEVEL_LOW op=open_disk data=ADDRESS n=1",
        "decoded mode=3 flags=WRITE|0x40 level=0 op=0x0 data=ADDRESS n=3",
        "decoded mode=MODE_SLOW flags=READ_WRITE level=LEVEL_HIGH op=exit data=0x8 n=0",
        "whole *device=" + DEVICE % ("MODE_RAW", "open_disk"), "whole *device=<fault>",
        "r retval=-EINVAL", "r retval=-1", "r retval=-3000"]
    plain, _ = trace(program, *probes)
    assert plain[0] == "decoded mode=1 flags=5 level=-1 op=ADDRESS data=ADDRESS n=1"
    assert plain[5] == "r retval=-22"


@pytest.mark.parametrize("compiler, flags", [("g++", []), ("clang++", []), ("g++", ["-fdebug-types-section"])])
def test_types_of_other_units_and_virtual_bases(compiler, flags):
    other = build("probe_classes.cc", "-DOTHER_UNIT", "-c", *flags, compiler=compiler, name="other.o")
    program = build("probe_classes.cc", other, *flags, compiler=compiler)
    seen, _ = trace(program, "declared a->hidden *b keyed->key", "inherited diamond.shared diamond.tag right->shared")
    assert seen == ["declared a->hidden=9 *b={padding=0,hidden=10} keyed->key=8",
                    'inherited diamond.shared=3 diamond.tag="abc" right->shared=6',
                    'inherited diamond.shared=3 diamond.tag="abc" right->shared=<unavailable>']
    whole, _ = trace(program, "a=inherited *right", "b=inherited diamond")
    assert sorted(whole[:2]) == ['a *right={right=5,padding=1,shared=6,tag="abc",self=ADDRESS}',
                                 'b diamond={bulk="",left=4,padding=1,shared=3,tag="abc",self=ADDRESS,right=5}']
    assert "no definition" in refusal(program, "declared nowhere->x")
    assert "virtual base" in refusal(program, "inherited diamond.self->shared")


def test_two_units_that_define_one_name_differently_are_not_guessed_between(tmp_path):
    for name, members in (("a", "int x, y;"), ("b", "int y, x;")):
        (tmp_path / f"{name}.c").write_text(f"struct state {{ {members} }} {name};\n")
    (tmp_path / "main.c").write_text("struct state; void use(struct state *s) {} int main(void) { use(0); }\n")
    program = build(tmp_path / "main.c", "-O0", tmp_path / "a.c", tmp_path / "b.c")
    assert "several that differ" in refusal(program, "use s->x")


@pytest.mark.parametrize("compiler, version, packer", [
    ("g++", "-gdwarf-4", "dwp"), ("g++", "-gdwarf-5", "llvm-dwp"), ("clang++", "-gdwarf-5", "llvm-dwp")])
def test_a_dwp_package(compiler, version, packer, tmp_path):
    def build_package(*flags):
        for name, unit in (("other", "-DOTHER_UNIT"), ("main", "-UOTHER_UNIT")):
            subprocess.run([compiler, "-O2", "-g", version, "-gsplit-dwarf", unit, *flags, "-c", "-o", f"{name}.o",
                            source_of("probe_classes.cc")], cwd=tmp_path, check=True)
        subprocess.run(f"{need(packer)} other.dwo main.dwo -o classes.dwp && rm *.dwo", shell=True, cwd=tmp_path,
                       check=True, timeout=60)

    build_package()
    program = tmp_path / "classes"
    subprocess.run([compiler, "other.o", "main.o", "-o", program], cwd=tmp_path, check=True)
    (tmp_path / "elsewhere").mkdir()
    expected = ["declared a->hidden=9 keyed->key=8"]
    assert trace(program, "declared a->hidden keyed->key")[0] == expected
    (tmp_path / "classes.dwp").rename(tmp_path / "elsewhere/classes.dwp")
    assert trace(program, "declared a->hidden keyed->key", flags=["--debug-dir", tmp_path / "elsewhere"])[0] == expected
    build_package("-Dhidden=other", "-Dkeyed=renamed")
    assert "classes.dwp belongs to another build" in refusal(program, "declared a->hidden")
