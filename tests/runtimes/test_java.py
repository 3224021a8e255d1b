"""HotSpot's frames, in programs that were started with no flag."""

import pytest

from support.product import record, wait_until
from support.runtimes import (FOREVER, IS_MATRIX, Recording, forbidding, in_order, is_complete, marked, of_program,
                              only_child, program_frames, recorded, require_share, started)
from support.waiting import per_task, states_of
from support.workloads import build

pytestmark = pytest.mark.xdist_group("java")

CHAIN = tuple(f"demo.Shares.{method}" for method in ("main", "repeatBusy", "busy", "heavy"))


@pytest.fixture(scope="module")
def busy(java):
    return recorded(*java, "-Xbatch", "demo.Shares", "busy", FOREVER, seconds=1)


def test_compiled_and_inlined_methods(busy):
    stacks = of_program(busy.stacks).through("demo.Shares.busy")
    stacks.require_chain(*CHAIN)
    heavy, light = (stacks.through(f"demo.Shares.{name}").total() for name in ("heavy", "light"))
    assert heavy > light > 0.1 * stacks.total(), stacks.show()
    require_share(of_program(busy.stacks), lambda stack: stack[-1] != "demo.Shares.repeatBusy", 0.9)
    assert busy.stacks.through("demo.Shares.heavy_[i]"), busy.stacks.show()
    assert "-fasynchronous" not in busy.notes


def test_frames_runtime_leaves_out_the_jvm(busy):
    hot = busy.fold("--frames", "runtime").where(lambda stack: CHAIN[-1] in program_frames(stack))
    require_share(hot, lambda stack: not any("JavaCalls" in f or "StubRoutines" in f for f in stack), 1)


def test_frames_native_has_one_mark_for_generated_code(busy):
    stacks = busy.fold("--frames", "native")
    assert stacks.total() == busy.stacks.total() and not any(map(program_frames, stacks))
    assert stacks.through("[generated code]").total() == of_program(busy.stacks).total()
    busy.require_pprof_like_folded("--frames", "native")


def test_interpreted_methods_and_their_lines_in_a_container(java):
    with started("unshare", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc",
                 *java, "-Xint", "demo.Shares", "busy", FOREVER) as process:
        recording = Recording(only_child(process.pid), 0.5)
    require_share(of_program(recording.stacks).through(CHAIN[-1]), in_order("", *CHAIN), 0.97)
    lines = recording.report("--frames", "runtime", "--sort", "srcline").decode()
    assert marked("Shares.java") in lines


def test_through_jni_and_stubs(java, jdk):
    library = build("runtimes/shares_jni.c", "-shared", "-fPIC", f"-I{jdk}/include", f"-I{jdk}/include/linux")
    stacks = recorded(*java, "-Xmx64m", "demo.Shares", "stubs", FOREVER, library).stacks
    order = in_order("start_thread", "demo.Shares.main_[j]", "demo.Shares.spinInC_[j]", "Java_demo_Shares_spinInC",
                     "demo.Shares.calledBack_[j]")
    require_share(stacks.through("demo.Shares.calledBack_[j]"), order, 0.98)
    require_share(of_program(stacks), is_complete, 0.95)


def test_a_method_never_gets_the_name_of_one_that_was_unloaded(java):
    stacks = of_program(recorded(*java, "demo.Shares", "churn", FOREVER, seconds=1.2).stacks)
    for marker, stranger in (("demo.Shares.even", "demo.Oddy.run"), ("demo.Shares.odd", "demo.Even.run")):
        require_share(stacks.through(marker), lambda stack, stranger=stranger: stranger not in stack, 1)


def test_a_thread_that_was_asleep_before_the_run(java):
    with started(*java, "-Xint", "demo.Shares", "nap", FOREVER) as process:
        wait_until(lambda: set(states_of(process.pid)) == {"S"}, "it to sleep")
        stacks = record("-e", "off-cpu", "--duration", 0.3, "-p", process.pid, prefix=per_task())
    require_share(of_program(stacks).through("demo.Shares.nap"),
                  in_order("", "demo.Shares.main", "demo.Shares.nap", "java.lang.Thread.sleep"), 1)


def test_without_the_right_to_read_generated_code_is_one_row(java):
    stacks = recorded(*java, "demo.Shares", "busy", FOREVER, seconds=0.2, prefix=forbidding("process_vm_readv")).stacks
    assert "Java's functions are not shown" in stacks.notes
    assert len({frame for stack in stacks for frame in program_frames(stack)}) == 1, stacks.show()


def write_sources(folder, count):
    method = """Map<String, List<Integer>> m{0}(List<String> words) {{
        return words.stream().filter(word -> word.length() > {0}).collect(Collectors.groupingBy(
            word -> word + "{0}", Collectors.mapping(String::length, Collectors.toList()))); }}"""
    for number in range(count):
        body = "".join(method.format(i) for i in range(5))
        (folder / f"C{number}.java").write_text(
            f"import java.util.*; import java.util.stream.*; class C{number} {{ {body} }}")
    return sorted(folder.glob("*.java"))


def test_javac_has_complete_stacks(jdk, tmp_path):
    sources = write_sources(tmp_path, 40 if IS_MATRIX else 4)
    stacks = record("--", jdk / "bin" / "javac", "-J-XX:+PerfDisableSharedMem", "-d", tmp_path, *sources)
    compiling = stacks.where(lambda stack: any(frame.startswith("com.sun.tools.javac.") for frame in stack))
    require_share(compiling, lambda stack: is_complete(stack) and "com.sun.tools.javac.Main.main_[j]" in stack, 0.95)
