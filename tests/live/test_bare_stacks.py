"""Stacks through code that has no unwind data, and what does and does not count as a root."""

import re
import subprocess

import pytest

from support.bare import require_bare_chains, require_roots
from support.product import Stacks, record, run
from support.workloads import build, need, source_of

RATE = ("--no-inline", "-F", "2000")
NO_TABLES = ("-g0", "-fno-asynchronous-unwind-tables")
ASSEMBLY = source_of("bare.S")


@pytest.mark.parametrize("flags", [(), ("-O0",)], ids=["O2", "frame-pointers"])
def test_assembly_is_named_and_has_its_true_callers(flags):
    require_bare_chains(record(*RATE, "--", build("bare.c", ASSEMBLY, *flags), 0.06))


def test_assembly_in_a_library_is_reached_through_the_plt():
    """Older linkers give a library the start of its code as an entry point, which is no root."""
    library = build("bare.S", "-shared", "-Wl,-Bsymbolic,-e,untyped", name="libbare.so")
    require_bare_chains(record(*RATE, "--", build("bare.c", library), 0.06))


def test_a_call_through_a_pointer_counts_only_beside_a_frame_record():
    unproven = record(*RATE, "--", build("bare.c", ASSEMBLY), 0.06, "pointer").through("unsized")
    assert {stack[1:3] for stack in unproven} == {("[truncated]", "unsized")}, unproven.show()
    record(*RATE, "--", build("bare.c", ASSEMBLY, "-O0"), 0.06, "pointer").require_chain(
        "main", "via_pointer", "unsized")


def test_functions_without_a_type_take_probes_and_labels_do_not():
    program = build("bare.c", ASSEMBLY)
    for name in ("untyped", "unsized", "local"):
        assert f"/{name} " in run("probe", "-x", program, "-D", name).stdout
    assert "no such function" in run("probe", "-x", program, "-D", "body", status=1).stderr


@pytest.mark.parametrize("width", [(), ("-m32",)], ids=["64", "32"])
def test_compiled_code_without_tables_or_frame_pointers(width):
    require_roots(record(*RATE, "--", build("roots.c", *width, *NO_TABLES), 0.06).where(
        lambda stack: "on_own_stack" not in stack), "in_main", "in_context")


@pytest.mark.parametrize("compiler, flags, roots", [
    ("gcc", (), ("in_context", "on_own_stack")), ("gcc", ("-m32",), ("in_context",)),
    ("musl-gcc", (), ("on_own_stack",)), ("musl-gcc", ("-static",), ("on_own_stack",)),
], ids=["glibc", "glibc-32", "musl", "musl-static"])
def test_each_kind_of_root_is_complete(compiler, flags, roots):
    stacks = record(*RATE, "--", build("roots.c", *flags, compiler=compiler), 0.06)
    require_roots(stacks, "in_main", "in_thread", *roots)


@pytest.mark.parametrize("flags", [("-static",), ("-static-pie", *NO_TABLES)], ids=["tables", "pie-without"])
def test_an_entry_point_written_in_c_is_a_root(flags):
    hot = record(*RATE, "--", build("own_start.c", "-nostdlib", *flags)).through("hot")
    assert {stack[1:3] for stack in hot} == {("_start", "hot")}, hot.show()


def test_openssl_is_complete():
    stacks = record(*RATE, "--", need("openssl"), "speed", "-seconds", 1, "-bytes", 1024, "-evp", "aes-128-gcm")
    # It runs by the clock, so on a busy machine exec and exit, which have no user stack, can be much of it.
    in_user_code = stacks.where(lambda stack: not stack[-1].endswith("_[k]"))
    cut = in_user_code.through("[truncated]")
    assert in_user_code.total() >= 30 and cut.total() <= in_user_code.total() / 20, cut.show()


def test_the_files_of_perf_inject_are_no_roots(tmp_path):
    perf = (need("perf"), "--buildid-dir", tmp_path / "cache")
    script = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } for (let i = 0; i < 15; i++) fib(30)"
    subprocess.run([*perf, "record", "-q", "-k", "1", "-g", "-e", "cpu-clock", "-F", "999", "-o", "plain.data",
                    need("node"), "--perf-prof", "-e", script], cwd=tmp_path, check=True)
    subprocess.run([*perf, "inject", "--jit", "-i", "plain.data", "-o", "jit.data"], cwd=tmp_path, check=True)
    stacks = Stacks.parse(run("report", tmp_path / "jit.data", "--format", "folded", "-o", "-").stdout)
    in_script = stacks.where(lambda stack: re.search(r"[~*^+]'?fib ", stack[-1]))
    assert in_script.total() > 30, stacks.show()
    assert in_script.share(lambda stack: any("node::Start" in frame for frame in stack)) > 0.9, in_script.show()
