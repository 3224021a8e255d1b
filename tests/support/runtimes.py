"""Finds each Python, JDK and Node under test, and records programs that they run."""

import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.product import CACHE, ROOMY_RINGS, TUI_TOP, Stacks, environment, run, wait_until
from support.reports import folded
from support.workloads import WORKLOADS, build, need, running

PROGRAMS = WORKLOADS / "runtimes"
FETCHED = CACHE / "runtimes"
IS_MATRIX = bool(os.environ.get("TUI_TOP_RUNTIME_MATRIX"))
VERSIONS = {"python": ("3.10", "3.11", "3.12", "3.13", "3.14"), "openjdk": ("17", "21", "25"),
            "nodejs": ("20", "22", "24")}
FOREVER = 600


def versions(package):
    return VERSIONS[package] if IS_MATRIX else ("system",)


def fetched(folder, program):
    return need(str(FETCHED / folder / "bin" / program))


def find(package, version, program):
    """The distribution's, or that of conda-forge, which also stands in for a Node that is too old."""
    if version == "system" and package == "nodejs":
        major = subprocess.check_output([need("node"), "--version"], text=True)[1:].split(".")[0]
        return need("node") if major in VERSIONS[package] else fetched("nodejs-22", "node")
    return need(f"/usr/bin/{program}") if version == "system" else fetched(f"{package}-{version}", program)


def forbidding(call):
    """A prefix under which that system call fails with EPERM."""
    return (build("without_perf.c", f"-DFORBIDDEN=SYS_{call}"),)


def marked(source):
    """FILE:N of the line that the program calls its hot one."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(f"{source}:{number}" for number, line in enumerate(lines, 1) if line.endswith("the hot line"))


@contextmanager
def started(*command, **options):
    """One of the programs, once it has begun its work."""
    with running(*command, stdout=subprocess.PIPE, text=True, **options) as process:
        while (line := process.stdout.readline()) != "ready\n":
            assert line, "it ended before it was ready"
        yield process


def only_child(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def cpu_seconds(pid):
    """With those of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def wait_for_cpu(pid, seconds):
    until = cpu_seconds(pid) + seconds
    wait_until(lambda: cpu_seconds(pid) >= until, f"{seconds} s of CPU", timeout=200)


def has_thread(pid, name):
    def is_named(task):
        try:
            return (task / "comm").read_text() == name + "\n"
        except OSError:
            return False

    return any(map(is_named, Path(f"/proc/{pid}/task").iterdir()))


class Recording:
    """A saved profile of a running process, for so many seconds of its CPU, however loaded the machine."""

    def __init__(self, pid, seconds, *flags, prefix=()):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "profile.pb.gz"
            command = (*prefix, TUI_TOP, "record", *ROOMY_RINGS, "-F", 1999, "-o", path, "-p", pid, *flags)
            with running(*command, env=environment(), stderr=subprocess.PIPE, text=True) as recorder:
                # This thread starts last, when sampling has begun and the runtime has been found.
                wait_until(lambda: recorder.poll() is not None or has_thread(recorder.pid, "tui-top-engine"),
                           "sampling to begin")
                wait_for_cpu(pid, seconds)
                recorder.send_signal(signal.SIGINT)
                self.notes = recorder.communicate(timeout=200)[1]
            assert recorder.returncode == 0, self.notes
            self.content = path.read_bytes()
        self.stacks = self.fold()

    def report(self, *flags):
        return run("report", "-", *flags, input=self.content, text=False).stdout

    def fold(self, *flags):
        stacks = Stacks.parse(self.report("--format", "folded", "-o", "-", *flags).decode())
        stacks.notes = self.notes
        return stacks

    def require_pprof_like_folded(self, *flags):
        saved = self.report("--format", "pprof", "-o", "-", *flags)
        assert Stacks.parse(folded(saved)) == self.fold(*flags)

    def hottest_line(self):
        rows = self.report("--frames", "runtime", "--sort", "srcline", "--no-children").decode().splitlines()
        return next(row for row in rows if row and not row.startswith("#")).split()[-1]


def recorded(*command, seconds=0.6, flags=(), prefix=()):
    with started(*command) as process:
        return Recording(process.pid, seconds, *flags, prefix=prefix)


def program_frames(stack):
    """The runtime's frames with no suffix, inlined or not. Native code may be inlined too."""
    names, is_runtime = [], False
    for frame in stack[1:]:
        is_runtime = frame.endswith("_[j]") or (is_runtime and frame.endswith("_[i]"))
        names += [frame[:-4]] * is_runtime
    return tuple(names)


def of_program(stacks):
    """The same samples with only those frames, and without those that have none."""
    plain = Stacks()
    for stack, count in stacks.items():
        if frames := program_frames(stack):
            plain[(stack[0], "[truncated]" if stack[1] == "[truncated]" else "", *frames)] += count
    plain.notes = stacks.notes
    assert plain, stacks.show()
    return plain


def require_share(stacks, condition, least):
    assert stacks.total() >= 30, f"too few samples:\n{stacks.show()}"
    assert stacks.share(condition) >= least, \
        f"of {stacks.total()}, these are not as expected:\n{stacks.where(lambda s: not condition(s)).show()}"


def in_order(*frames):
    """A condition: the stack has these, in this order, with any others between."""
    def holds(stack):
        rest = iter(stack)
        return all(frame in rest for frame in frames)

    return holds


def is_complete(stack):
    return stack[1] != "[truncated]"


def require_python_in_guest(guest):
    """Emulation is slow, so this records until BPF has been loaded and has had its share of samples."""
    script = PROGRAMS / "shares.py"
    guest.start("unshare", "--pid", "--fork", "--kill-child", "/usr/bin/python3", "-IS", script, "busy",
                FOREVER).wait_for_output("ready")
    for seconds in (4, 16, 48):
        stacks = guest.record("-a", "-e", "cpu-clock", "-F", 200, "--no-inline", "--duration", seconds)
        assert "Python's" not in stacks.notes
        if stacks.through("heavy_[j]").total() >= 30:
            break
    require_share(stacks.through("heavy_[j]"),
                  in_order("__libc_start_main", "_PyEval_EvalFrameDefault", "main_[j]", "busy_[j]", "heavy_[j]"), 0.95)
