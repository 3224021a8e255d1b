"""Recordings that perf made, and made-up ones for what it cannot be made to write."""

import io
import re
import shutil
import struct
import subprocess

import pytest

from bench import synthetic_records
from support import perf_stream
from support.product import Stacks, environment, run
from support.workloads import build, build_go, need

DWARF = ("--call-graph", "dwarf,8192")
CHAIN = ("main", "common", "three_quarters")


class Recording:
    """`perf record`, with a home of its own for perf's build-ID cache."""

    def __init__(self, home, *flags, command, piped=False, cached=False):
        self.home, self.path = home, home / "perf.data"
        written = self.perf("record", "-q", "--no-bpf-event", "-F", 2000, *flags, *([] if cached else ["-N"]),
                            "-o", "-" if piped else self.path, "--", *command)
        if piped:
            self.path.write_bytes(written)

    def perf(self, *args):
        return subprocess.run([need("perf"), *map(str, args)], env=environment(HOME=self.home),
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout

    def perfs_counts(self):
        """The total, then each event's."""
        stats = self.perf("report", "--stats", "-i", self.path).decode()
        return [int(count) for count in re.findall(r"^ *SAMPLE events: +(\d+)", stats, re.MULTILINE)]

    def stacks(self):
        return Stacks.parse(report(self.path, env={"HOME": self.home}).stdout)


def report(path, **options):
    return run("report", "-i", path, "--no-inline", "--format", "folded", "-o", "-", **options)


def report_bytes(data, **options):
    """Through a pipe. Gives the stacks and the notes."""
    result = report("-", input=data, text=False, **options)
    return Stacks.parse(result.stdout.decode()), result.stderr.decode()


def split(*flags):
    return build("split.c", *flags), 0.15


@pytest.fixture(name="dwarf_recording", scope="module")
def fixture_dwarf_recording(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("perf"), *DWARF, command=split())


@pytest.mark.parametrize("flags, piped", [
    (DWARF, False),
    (DWARF, True),
    (("-z", *DWARF), False),
    (("--buildid-mmap", "--sample-cpu", "-d", "-I", "-R", "--all-cgroups", "--switch-events", *DWARF), False),
    (("--per-thread", *DWARF), False),
    (("--call-graph", "dwarf,65528"), False),
], ids=["file", "piped", "compressed", "many-fields", "per-thread", "largest"])
def test_counts_equal_perfs_and_stacks_are_whole(flags, piped, tmp_path):
    recording = Recording(tmp_path, *flags, command=split(), piped=piped)
    stacks = recording.stacks()
    assert stacks.total() == recording.perfs_counts()[0]
    stacks.require_chain(*CHAIN)
    assert report_bytes(recording.path.read_bytes(), env={"HOME": tmp_path})[0] == stacks


def test_a_file_gives_deep_stacks_as_a_pipe_does(tmp_path):
    """A pipe's copies are read whole; a file's only as far as recent walks have needed."""
    deep = build("deep.c", "-DFRAME_BYTES=1024")
    script = f"{deep} 0.2 1; {deep} 0.2 24; {deep} 0.1 100"
    recording = Recording(tmp_path, "--call-graph", "dwarf,32768", command=("sh", "-c", script), piped=True)
    stacks = recording.stacks()
    assert stacks == report_bytes(recording.path.read_bytes(), env={"HOME": tmp_path})[0]
    stacks.where(lambda stack: stack.count("descend") == 24).require_chain("start", *["descend"] * 24, "hot")


def test_a_compressed_pipe(tmp_path):
    recording = Recording(tmp_path, "-z", *DWARF, command=split(), piped=True)
    stacks, notes = report_bytes(recording.path.read_bytes())
    stacks.require_chain(*CHAIN)
    assert "cut short" not in notes


def test_a_frame_pointer_recording(tmp_path):
    recording = Recording(tmp_path, "-g", command=split("-O0"))
    stacks = recording.stacks()
    assert stacks.total() == recording.perfs_counts()[0]
    stacks.require_chain(*CHAIN)


@pytest.mark.parametrize("piped", [False, True])
def test_several_events_keep_their_names_and_counts(piped, tmp_path):
    recording = Recording(tmp_path, "-e", "cpu-clock", "-e", "page-faults/period=1,name=faulting/", "-g",
                          command=(build("page_toucher.c"), 3000), piped=piped)
    _, clock, faults = recording.perfs_counts()
    table = run("report", "--stdio", "-n", "--sort", "comm", "--no-children", recording.path).stdout
    for name, count in (("cpu-clock", clock), ("faulting", faults)):
        assert re.search(rf"\b{count} samples of {name}", table.replace(",", "")), table


def test_a_32_bit_program_comes_out_complete(tmp_path):
    stacks = Recording(tmp_path, *DWARF, command=split("-m32")).stacks()
    stacks.require_chain(*CHAIN)


@pytest.mark.parametrize("cached", [True, False], ids=["vdso-in-cache", "no-vdso"])
def test_32_bit_system_calls_unwind_through_the_vdso(cached, tmp_path):
    command = (build("system_calls.c", "-m32"), 0.15)
    stacks = Recording(tmp_path, *DWARF, command=command, cached=cached).stacks()
    stacks.require_chain("main", "call_kernel")
    assert stacks.share(lambda stack: "getppid" in stack) > 0.7, stacks.show()


@pytest.mark.parametrize("shape", ["signal", "siginfo"])
def test_32_bit_signal_frames_unwind_without_the_vdso(shape, tmp_path):
    command = (build("chains.c", "-m32"), 0.15, shape)
    hot = Recording(tmp_path, "--call-graph", "dwarf,32768", command=command).stacks().through("hot")
    wanted = re.compile(r"chains;_start;.*;middle;interrupted;\[vdso\+0x\w+];handler;hot")
    assert hot.total() > 30
    assert hot.share(lambda stack: wanted.match(";".join(stack))) >= 0.99, hot.show()


def test_perfs_copy_of_kallsyms_is_used_only_if_it_is_whole(tmp_path):
    recording = Recording(tmp_path, *DWARF, command=(build("system_calls.c"), 0.15), cached=True)
    [copy] = tmp_path.glob(".debug/?kernel.kallsyms?/*/kallsyms")
    marked = re.sub(r" ([tT]) ([a-z])", r" \1 saved_\2", copy.read_text())
    for text, is_used in ((marked, True), (marked[:marked.index(" _etext")], False)):
        copy.write_text(text)
        frames = {frame for stack in recording.stacks() for frame in stack if frame.endswith("_[k]")}
        assert any("syscall" in frame.lower() for frame in frames), frames
        assert any(frame.startswith("saved_") for frame in frames) == is_used, frames


def test_a_go_program_comes_out_complete(tmp_path):
    stacks = Recording(tmp_path, *DWARF, command=(build_go("go_chains.go"), 0.3, "hash")).stacks()
    in_main = stacks.through("main.main")
    assert in_main.total() > 0.8 * stacks.total(), stacks.show()
    assert in_main.share(lambda stack: stack[1] != "[truncated]") >= 0.99


@pytest.mark.parametrize("flags, cached", [((), False), (("-z",), False), ((), True)],
                         ids=["build-id", "no-build-id", "cached"])
def test_another_build_at_the_same_path_lends_no_names(flags, cached, tmp_path):
    program = shutil.copy(build("split.c"), tmp_path / "program")
    recording = Recording(tmp_path, *flags, *DWARF, command=(program, 0.15), cached=cached)
    # perf's cache holds a hard link. Otherwise the file is overwritten in place, inode and all.
    if cached:
        program.unlink()
    shutil.copy(build("split.c", "-Dthree_quarters=impostor", "-Done_quarter=other_impostor"), program)
    stacks = recording.stacks()
    assert not any("impostor" in frame for stack in stacks for frame in stack), stacks.show()
    if cached:
        stacks.require_chain(*CHAIN)
    else:
        assert stacks.share(lambda stack: stack[-1].startswith("[program+0x")) > 0.8


def test_a_file_cut_short_gives_what_it_holds(dwarf_recording, tmp_path):
    whole = dwarf_recording.path.read_bytes()
    (tmp_path / "half").write_bytes(whole[:len(whole) // 2])
    result = report(tmp_path / "half")
    stacks = Stacks.parse(result.stdout)
    assert "cut short" in result.stderr
    assert 0.4 < stacks.total() / dwarf_recording.perfs_counts()[0] < 0.6
    stacks.require_chain(*CHAIN)


def test_a_recording_that_perf_never_finished_is_read_to_its_end(dwarf_recording, tmp_path):
    data = bytearray(dwarf_recording.path.read_bytes())
    offset, size = struct.unpack_from("<QQ", data, 40)
    struct.pack_into("<Q", data, 48, 0)
    (tmp_path / "killed").write_bytes(data[:offset + size])
    result = report(tmp_path / "killed")
    assert "cut short" in result.stderr
    assert Stacks.parse(result.stdout).total() == dwarf_recording.perfs_counts()[0]


def one_sample(time_ns):
    return perf_stream.sample(7, 7, 0, time_ns, 0x1000, bytes(8))


def test_records_take_effect_in_time_order_and_unknown_ones_are_skipped():
    stacks, notes = report_bytes(b"".join([
        perf_stream.start(), perf_stream.exec_(7, "before"),
        one_sample(10), one_sample(30), one_sample(40), perf_stream.end_of_round(),
        perf_stream.record(50, bytes(40)), perf_stream.record(200, bytes(12)),
        perf_stream.exec_(7, "after", time_ns=20),
    ]))
    assert {stack[0]: count for stack, count in stacks.items()} == {"before": 1, "after": 2}
    assert "damaged" not in notes and "cut short" not in notes


def test_damage_keeps_what_came_before():
    stacks, notes = report_bytes(perf_stream.start() + one_sample(10) + bytes(64) + one_sample(20))
    assert stacks.total() == 1
    assert "damaged near byte" in notes


def test_recorded_losses_are_shown():
    data = perf_stream.start() + one_sample(10) + perf_stream.lost(41, 20)
    assert b"41 lost" in run("report", "--stdio", "-i", "-", input=data, text=False).stdout


@pytest.mark.parametrize("data, message", [
    (b"PERFILE2", "ends inside its header"),
    (b"2ELIFREP" + bytes(200), "other byte order"),
    (b"PERFILE2" + b"\xff" * 200, "damaged"),
    (b"PERFILE2" + struct.pack("<Q", 16), "no events"),
], ids=["magic", "byte-order", "damaged", "empty"])
def test_what_cannot_be_read_is_refused_with_the_cause(data, message):
    assert message in report_bytes(data, status=1)[1]


def test_a_large_box_replays_with_every_stack_whole():
    shape = synthetic_records.Shape(samples=3000, stacks=500)
    stream = io.BytesIO()
    synthetic_records.write(stream, shape)
    stacks, _ = report_bytes(stream.getvalue())
    assert list(stacks.values()) == [6] * 500
    assert {(stack[:2], len(stack)) for stack in stacks} == {(("synthetic", "_start"), 32)}
