"""A guest with a real modular kernel, kept running so that many tests share one boot."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support import kernel, workloads
from support.product import PLAIN_BUILD, PLAIN_TUI_TOP, ROOMY_RINGS, SOURCE, Stacks, wait_until
from support.terminal import Terminal

PROGRAM_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin:/usr/libexec:/usr/lib/qemu"
# Prefixes of a command.
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
WITH_PERFMON = (*AS_NOBODY, "--inh-caps=+perfmon", "--ambient-caps=+perfmon")


def why_no_guest(architecture="x86_64"):
    """None if the machine has what a guest takes, apart from its files."""
    if architecture == "x86_64" and os.uname().machine != "x86_64":
        return "the guest runs this machine's programs, so it needs an x86-64 machine"
    if os.geteuid() != 0:
        return "the guest needs root, to mount the files that it shares"
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode:
        return "the guest needs a mount namespace, which this container forbids"
    for program in (f"qemu-system-{architecture}", "virtiofsd", "busybox", "cpio", "modprobe"):
        if not shutil.which(program, path=PROGRAM_PATH):
            return f"the guest needs {program}, which ./bootstrap check installs"
    return None


class GuestProcess:
    """A process in the guest. Its output can be read while it runs."""

    def __init__(self, guest, command):
        self._ask = guest.ask
        self.command = [str(word) for word in command]
        self.pid = self._ask("start", self.command)

    def look(self, timeout=0):
        """A CompletedProcess, whose returncode is None while the process runs."""
        return subprocess.CompletedProcess(self.command, *self._ask("look", self.pid, timeout))

    def wait_for_output(self, text, timeout=120):
        def has_text():
            seen = self.look(0.1)
            found = text in seen.stdout + seen.stderr
            assert found or seen.returncode is None, f"ended without {text!r}: {seen}"
            return found and seen
        return wait_until(has_text, f"{text!r} from {self.command}", timeout)

    def wait(self, status=0, timeout=200):
        """Requires the exit status, unless that is None."""
        result = self.look(timeout)
        assert result.returncode is not None, f"timed out: {result}"
        assert status in (None, result.returncode), \
            f"exit status {result.returncode} from {self.command}:\n{result.stderr}"
        return result

    def send(self, number):
        self._ask("send", self.pid, int(number))

    def interrupt(self, status=0):
        self.send(signal.SIGINT)
        return self.wait(status)

    def end(self):
        if self._ask:
            self._ask("end", self.pid)
        self._ask = None


class Guest:
    """Commands run as root. The source, the build and the kernel's root have the same paths as here.

    `shared` is a directory that both sides can write. The guest caches a file once it has read it.
    What start, terminal, sysctl, mount and later set up is undone at the end of the scope().
    """

    architecture = "x86_64"
    kernel = kernel.X86
    program = PLAIN_TUI_TOP
    compiler = None

    @classmethod
    def why_not(cls):
        return why_no_guest(cls.architecture) or cls.kernel.why_missing("image")

    @classmethod
    def boot_or_skip(cls, tmp_path_factory, *options):
        if reason := cls.why_not():
            pytest.skip(reason)
        return cls(tmp_path_factory.mktemp("guest"), options=options)

    def __init__(self, shared, cpus=2, options=()):
        """The options are run-guest's."""
        # Under QEMU 7.2, toggling a kprobe on a busy function oopses Linux 6.12 if two CPUs run at once.
        if self.kernel.version() >= (6, 12):
            options = (*options, "--one-thread")
        self.shared = Path(shared)
        self.shared.chmod(0o777)
        self._undo = ExitStack()
        self._unanswered = 1
        command = [SOURCE / "tests/vm/run-guest", *options, "--cpus", str(cpus), "--read", PLAIN_BUILD,
                   "--write", self.shared, "--", "/usr/bin/python3", "-IS", "tests/vm/agent.py"]
        self._runner = subprocess.Popen(command, cwd=SOURCE, text=True, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=sys.__stderr__)
        try:
            self._answer()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._runner.terminate()
        self._runner.communicate()

    def _answer(self):
        """The last, since a test that timed out has left its own unread."""
        while self._unanswered:
            line = self._runner.stdout.readline()
            self._unanswered -= 1
            assert line.startswith("{"), f"the guest failed: {line}"
        answer = json.loads(line)
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def ask(self, *request):
        print(json.dumps(request), file=self._runner.stdin, flush=True)
        self._unanswered += 1
        return self._answer()

    @contextmanager
    def scope(self):
        outer = self._undo
        try:
            with ExitStack() as self._undo:
                yield self
        finally:
            self._undo = outer

    def later(self, function, *arguments, **options):
        self._undo.callback(function, *arguments, **options)

    def build(self, source, *flags, **options):
        """A workload for this guest, as support.workloads.build makes them."""
        return workloads.build(source, *flags, **{"compiler": self.compiler} | options)

    def read(self, path):
        return self.ask("read", str(path))

    def write(self, path, text):
        self.ask("write", str(path), str(text))

    def start(self, *command):
        process = GuestProcess(self, command)
        self.later(process.end)
        return process

    def run(self, *command, status=0, timeout=200):
        process = GuestProcess(self, command)
        try:
            return process.wait(status, timeout)
        finally:
            process.end()

    def shell(self, script, **options):
        return self.run("sh", "-ec", script, **options)

    def tui_top(self, *args, prefix=(), **options):
        return self.run(*prefix, self.program, *args, **options)

    def record(self, *args, **options):
        """`tui-top record ARGS` as folded stacks."""
        return Stacks.of_run(self.tui_top("record", "--format", "folded", "-o", "-", *ROOMY_RINGS,
                                          *args, **options))

    def fold(self, profile, *args):
        """A saved profile as folded stacks."""
        result = self.tui_top("report", profile, "--format", "folded", "-o", "-", *args)
        return Stacks.parse(result.stdout)

    def terminal(self, *args, prefix=(), **options):
        """tui-top in the guest's tmux, as a support.terminal.Terminal."""
        terminal = Terminal(*prefix, self.program, *args,
                            runner=lambda words: self.run(*words).stdout, **options)
        self.later(terminal.close)
        return terminal

    def sysctl(self, **settings):
        """Settings under kernel, such as kptr_restrict=2."""
        for name, value in settings.items():
            path = f"/proc/sys/kernel/{name}"
            self.later(self.write, path, self.read(path))
            self.write(path, value)

    def mount(self, *arguments):
        self.run("/run/busybox", "mount", *arguments)
        self.later(self.run, "/run/busybox", "umount", "-l", arguments[-1])

    def hide(self, directory):
        """Puts an empty, writable directory in its place."""
        self.mount("-t", "tmpfs", "hidden", directory)

    def install_debug_package(self):
        """Puts vmlinux and the modules' debug files in /usr/lib/debug."""
        self.mount("-o", "bind", self.kernel.vmlinux().parents[1], "/usr/lib/debug")


class ArmGuest(Guest):
    """Debian 13 on aarch64. It has the programs that tests/vm/fetch-userland lists, and no others."""

    architecture = "aarch64"
    kernel = kernel.AARCH64
    program = PLAIN_BUILD / "aarch64" / "tui-top"
    compiler = "aarch64-linux-gnu-gcc"

    @classmethod
    def why_not(cls):
        return super().why_not() or (
            None if cls.program.exists() else f"there is no {cls.program}, which ./bootstrap check builds")

    def __init__(self, shared, cpus=1, options=()):
        super().__init__(shared, cpus, ("--aarch64", *options))
