"""Points that are no plain name: addresses, an oops's places, globs, markers and tracepoints."""

import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import kernel
from support.probe_lines import Judge, build_lines, line_of, output_of, places
from support.probes import WITH_TRACEFS, hits, needs_uprobes, tracing
from support.product import run, wait_until
from support.workloads import build, need, running


def probe(program, *args, **options):
    return run("probe", "-x", program, *args, **options)


def trace(*arguments, **options):
    return run("probe", *arguments, prefix=WITH_TRACEFS, **options)


@pytest.fixture(name="stripped")
def stripped_lines(tmp_path):
    output_of("strip", "-o", tmp_path / "bare", build_lines())
    return tmp_path / "bare"


def test_addresses_need_no_symbols(stripped):
    judge = Judge(build_lines())
    start, size = judge.symbols["consume"][0]
    second = sorted(judge.instructions(start, size))[1]
    points = {f"{start:#x}": start, f"[bare+{second:#x}]": second, f"[bare+{start:#x}]+{second - start}": second}
    found = places(("-x", stripped), *points)
    assert {point: judge.address(*found[point]) for point in points} == points
    for point, reason in [(f"{second - 1:#x}", "inside an instruction"), ("0x99999999", "nothing at that address"),
                          (f"[other+{start:#x}]", "other is not among")]:
        assert reason in probe(stripped, "-D", point, status=1).stderr


@needs_uprobes
def test_an_unnamed_function_is_probed_as_a_profile_names_it(stripped):
    name = f"[bare+{Judge(build_lines()).symbols['tail_caller'][0][0]:#x}]"
    calls = trace("--trace", f"entry={name} $arg1:s32", "--", stripped).stdout
    assert hits(calls) == [f"entry arg1={value}" for value in range(12)]


def test_an_address_in_a_running_process():
    program = build("markers.c")
    with running(program, "on") as process:
        maps = Path(f"/proc/{process.pid}/maps")
        wait_until(lambda: "libc" in maps.read_text(), "its start")
        base = int(re.search(rf"^(\w+)-.* {re.escape(str(program))}$", maps.read_text(), re.M)[1], 16)
        address = f"{base + Judge(program).symbols['order'][0][0]:#x}"
        found = places(("-p", process.pid), address, "order")
        assert found[address] == found["order"]


def test_an_oops_opens_its_line_with_its_inlined_frames():
    program = build_lines()
    judge = Judge(program)
    start, size = judge.symbols["inlines_it"][0]
    code = judge.instructions(start, size)
    call = max(address for address in code if "<consume>" in code[address])
    after = min(address for address in code if address > call)
    inner, outer = line_of("lines.c", "runs 36"), line_of("lines.c", "return everywhere(value) +")
    listed = probe(program, "-L", f"inlines_it+{call - start:#x}/{size:#x}").stdout
    assert re.match(rf"# everywhere at .*lines.c:{inner} \(inlined\)\n# inlines_it at .*lines.c:{outer}\n\n"
                    r"<everywhere@.*:2>\n +2 +consume\(value\);(?s:.*)<inlines_it@.*:2>\n +2 +return every", listed)
    assert f"the call before it: in everywhere at lines.c:{inner}" in probe(program, "-L", f"{after:#x}").stderr
    assert " value" in probe(program, "-V", f"inlines_it+{call - start:#x}/{size:#x} [lines]").stdout
    for action in ("-L", "-V", "-D"):
        said = probe(program, action, f"inlines_it+0x0/{size + 64:#x}", status=1).stderr
        assert f"has {size:#x} bytes in this build" in said


def test_an_oops_at_an_instruction_that_takes_no_probe():
    size = int(re.search(r"(\w+) T vsnprintf$", output_of("nm", "-S", kernel.vmlinux()), re.M)[1], 16)
    padded = f"vsnprintf+0x0/{-(-size // 16) * 16:#x}"
    assert " fmt" in run("probe", "-k", kernel.vmlinux(), "-V", padded).stdout


@needs_uprobes
def test_a_glob_is_a_probe_for_each_function():
    program = build_lines()
    result = trace("--trace", "*_caller value", "--trace", "[cf][ho]*s", "--trace", "tw?n%return", "--", program)
    assert Counter(hit.split()[0] for hit in hits(result.stdout)) == {
        "tail_caller": 12, "chooses": 12, "forgets": 12, "twin__return": 24}
    some = probe(program, "-D", "[cf][ho]*s early")
    assert "/forgets " in some.stdout and "left out 1 match" in some.stderr and "chooses" in some.stderr
    assert "nothing matches" in probe(program, "-D", "zz*", status=1).stderr
    assert "cannot all be named" in probe(program, "-D", "one=*s", status=2).stderr
    assert "a glob can have 500" in probe("/lib/x86_64-linux-gnu/libc.so.6", "-D", "*", status=1).stderr


@pytest.mark.parametrize("source", ["lines_names.cc", "mangled.cc", "lines_paths.rs"])
def test_every_listed_name_is_taken_as_it_is(source):
    program = build(source)
    names = probe(program, "-F").stdout.splitlines()
    if source.endswith(".rs"):
        names = [name for name in names if " " in name][::60]
    assert any(" " in name for name in names)
    said = probe(program, *[word for name in names for word in ("-D", name)], status=None).stderr
    assert not re.search("cannot understand|no such function|nothing matches|cannot read", said), said


@needs_uprobes
@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "clang -O2", "gcc -O2 -m32 -fno-pie -no-pie"])
def test_markers_with_their_operands(command):
    compiler, *flags = command.split()
    program = build("markers.c", "-g0", *flags, compiler=compiler)
    result = trace("--trace", "sdt_shop:order__start $arg2", "--trace", "sdt_shop:order__done",
                   "--trace", "sdt_shop:k* $arg2 $arg3 $arg4", "--", program)
    assert hits(result.stdout) == [
        "order__start arg2=1", "order__done arg1=-1", "order__start arg2=2", "order__done arg1=7",
        "order__start arg2=3", "order__done arg1=-3", "kinds arg2=200 arg3=30 arg4=-3"]


@needs_uprobes
def test_a_semaphore_is_up_only_while_the_probe_is_set():
    program = build("markers.c", "-no-pie")
    address = int(re.search(r"(\w+) . shop_order__start_semaphore", output_of("nm", program))[1], 16)

    def semaphore():
        with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
            memory.seek(address)
            return struct.unpack("H", memory.read(2))[0]

    with running(program, "on") as process:
        wait_until(lambda: "libc" in Path(f"/proc/{process.pid}/maps").read_text(), "its start")
        with tracing("-p", process.pid, "--trace", "sdt_shop:order__start item=$arg1:string") as tracer:
            assert hits(tracer.stdout.readline()) == ['order__start item="tea"'] and semaphore() == 1
            tracer.terminate()
            tracer.communicate()
        assert semaphore() == 0


def test_markers_are_listed_and_described():
    program = build("markers.c")
    assert probe(program, "-F", "sdt_*").stdout.split() == [
        "sdt_shop:kinds", "sdt_shop:order__done", "sdt_shop:order__start"]
    assert re.search(r"s16 +\$arg1\n +u8 +\$arg2\n(?s:.*) basket\n", probe(program, "-V", "sdt_shop:kinds").stdout)
    assert re.fullmatch(r"p:sdt_shop/order__start \S+:0x\w+\(0x\w+\) arg1=\S+ arg2=\S+:s32\n",
                        probe(program, "-D", "sdt_shop:order__start").stdout)
    assert "Did you mean sdt_shop:order__done" in probe(program, "-D", "sdt_shop:order_done", status=1).stderr
    assert "has no markers" in probe(build_lines(), "-D", "sdt_a:b", status=1).stderr


def test_the_operands_of_a_marker_for_aarch64():
    program = build("markers.c", "-idirafter", "/usr/include/x86_64-linux-gnu", compiler="aarch64-linux-gnu-gcc")
    assert re.search(r"arg1=(\+8\()?%x\d+\)?:s16 arg2=%x1:u8 .* arg4=\\-3:s64",
                     probe(program, "-D", "sdt_shop:kinds").stdout)


@needs_uprobes
def test_the_markers_of_python():
    script = "import gc, sys; sys.audit('needle'); gc.collect(1); sys.audit('needle')"
    result = trace("--trace", 'sdt_python:audit $arg1:string if $arg1:string == "needle"',
                   "--trace", "sdt_python:gc__start $arg1 if $arg1 == 1",
                   "--", need("/usr/bin/python3"), "-ISc", script)
    assert hits(result.stdout) == ['audit arg1="needle"', "gc__start arg1=1", 'audit arg1="needle"']


@needs_uprobes
def test_a_tracepoint_prints_its_fields():
    dd = ("--", need("dd"), "if=/dev/zero", "of=/dev/null", "bs=4321", "count=3", "status=none")
    result = trace("--trace", "syscalls:sys_enter_write", "--trace", "sched:sched_process_exit name=comm pid:x",
                   "--trace", "syscalls:sys_enter_open?t dfd", "--trace", "raw_syscalls:sys_enter id args[2] args",
                   "--trace", "sched:sched_process_exec filename", *dd)
    lines = hits(result.stdout)
    assert len([hit for hit in lines
                if re.match(r"sys_enter_write __syscall_nr=1 fd=1 buf=0x\w+ count=4321\b", hit)]) == 3
    assert len([hit for hit in lines if re.match(r"sys_enter id=1 args\[2\]=4321 args=\{1,\d+,4321,", hit)]) == 3
    assert "sys_enter_openat dfd=-100" in lines and f'sched_process_exec filename="{dd[1]}"' in lines
    assert f'sched_process_exit name="dd" pid={int(result.stdout.split()[2]):#x}' in lines
    passed = trace("--trace", "syscalls:sys_enter_read count if count == 4321 && fd < 3", *dd)
    assert hits(passed.stdout) == ["sys_enter_read count=4321"] * 3


@needs_uprobes
def test_tracepoints_are_listed_and_described():
    assert "sched:sched_switch" in trace("-F", "sched:*").stdout.split()
    assert re.search(r"char\[16\] +prev_comm\n +pid_t +prev_pid\n", trace("-V", "sched:sched_switch").stdout)
    for arguments, words in [(("--trace", "sched:sched_switch prev_pod"), "Did you mean prev_pid?"),
                             (("--trace", "sched:switch"), "sched:sched_switch"),
                             (("--trace", "syscalls:sys_enter_write buf:string"), "only the field itself"),
                             (("-D", "sched:sched_switch"), "has this tracepoint already")]:
        command = ("--", "true") if arguments[0] == "--trace" else ()
        assert words in trace(*arguments, *command, status=1, stdin=subprocess.DEVNULL).stderr
