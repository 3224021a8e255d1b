"""Probes on a real kernel and its modules."""

import random
import re
import signal
import subprocess
from collections import Counter

import pytest

from support import kernel
from support.guest import AS_NOBODY
from support.probes import TRACEFS, hits
from support.product import PLAIN_TUI_TOP, environment, run, wait_until
from support.workloads import build

KPROBES = f"{TRACEFS}/kprobe_events"


@pytest.fixture(autouse=True)
def leave_no_probes(guest):
    guest.later(guest.shell, f"echo > {KPROBES}")


def test_a_kernel_line_is_counted_and_read_exactly(guest):
    guest.install_debug_package()
    point = kernel.X86.line_of("fs/read_write.c", "vfs_read", "rw_verify_area")
    result = guest.tui_top(
        "probe", "--trace", f"line={point} count name=file->f_path.dentry->d_name.name:string panic_timeout",
        "--trace", "back=vfs_read%return $retval",
        "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=4321", "count=37", "status=none")
    recorded = hits(result.stdout)
    timeout = int(guest.read("/proc/sys/kernel/panic"))
    assert [hit for hit in recorded if '"zero"' in hit] == \
        [f'line count=4321 name="zero" panic_timeout={timeout}'] * 37
    assert recorded.count("back retval=4321") == 37
    assert guest.read(KPROBES) == ""


def test_a_module_line_is_counted_and_read_exactly(guest):
    guest.install_debug_package()
    guest.run("modprobe", "md4")
    script = ("import socket; s = socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET);"
              "s.bind(('hash', 'md4')); o = s.accept()[0];"
              "[o.send(b'x' * n, socket.MSG_MORE) for n in range(1, 21)]")
    line = kernel.X86.line_of("crypto/md4.c", "md4_update", "if (avail > len)")
    result = guest.tui_top("probe", "-m", "md4", "--trace", f"hit={line} mctx->byte_count alg.base.cra_blocksize",
                           "--", "/usr/bin/python3", "-IS", "-c", script)
    assert hits(result.stdout) == [
        f"hit mctx->byte_count={sum(range(n + 1))} alg.base.cra_blocksize=64" for n in range(1, 21)]


def test_by_keys_from_objects_to_a_probe_in_a_module(guest):
    guest.install_debug_package()
    workload = guest.start(build("kernel_hash.c"), 600, "md4")
    workload.wait_for_output("hashing")
    terminal = guest.terminal("-p", workload.pid, "-F", 200, "--no-inline", "--source-dir", kernel.source_dir(),
                              size=(140, 40))
    terminal.wait_for("md4_update")
    terminal.press("Space", "4")
    terminal.wait_for("Paused", "[md4]")
    terminal.select("[md4]")
    terminal.press("Enter")
    terminal.wait_for("md4_update")
    terminal.select("md4_update")
    terminal.press("a")
    terminal.wait_for("shash_desc_ctx(desc)")
    terminal.press("Home")
    terminal.select("if (avail > len)")
    terminal.press("P")
    terminal.type("alg.base.cra_blocksize")
    terminal.press("Enter")
    terminal.wait_for("hits/s", "cra_blocksize=64 ×")
    assert "md4:md4_update+" in guest.read(KPROBES)

    terminal.press("T")
    terminal.wait_for("Timing")
    terminal.press("6")
    screen = terminal.wait_for("calls timed: p50", "retval: 1 value", "0 ×")
    assert "never returned" not in screen
    terminal.quit()
    assert guest.read(KPROBES) == ""


def test_added_probes_are_listed_sampled_and_deleted(guest):
    guest.install_debug_package()
    guest.run("modprobe", "md4")
    point = kernel.X86.line_of("fs/read_write.c", "vfs_read", "rw_verify_area")
    guest.tui_top("probe", "--add", f"reading={point} count", "--add", "md4_update len")
    guest.run("rmmod", "md4")
    listed = guest.tui_top("probe", "--list").stdout
    assert re.search(rf"^probe:reading \(on {point} at \S*fs/read_write.c:\d+ with count\)$", listed,
                     re.MULTILINE), listed
    assert re.search(r"^probe:md4_update \(on md4_update.* in \[md4\] with len\) "
                     r"\[module not loaded\]$", listed, re.MULTILINE), listed

    # Under emulation, a run this short has on rare occasions had no hit, for no known reason.
    stacks = wait_until(lambda: guest.record("-e", "probe:reading", "-c", 1, "--no-inline", "--",
                                             "dd", "if=/dev/zero", "of=/dev/null", "count=100"), "a hit")
    stacks.through("read").require_chain("ksys_read_[k]", "vfs_read_[k]")
    guest.tui_top("probe", "--del", "probe:*")
    assert guest.read(KPROBES) == ""


def test_a_crash_and_a_kill_leave_only_other_tools_probes(guest):
    guest.shell(f"echo 'p:other/tool vfs_write' >> {KPROBES}")
    for number in (signal.SIGSEGV, signal.SIGKILL):
        tracer = guest.start(PLAIN_TUI_TOP, "probe", "--trace", "do_sys_openat2")
        tracer.wait_for_output(" set at ")
        tracer.send(number)
        tracer.wait(status=None)
        assert ("tui_top_" in guest.read(KPROBES)) == (number == signal.SIGKILL)
    guest.tui_top("record", "-o", "/dev/null", "--", "true")
    assert guest.read(KPROBES) == "p:other/tool vfs_write\n"


def test_without_root_the_remedy_comes_first(guest):
    said = guest.tui_top("probe", "--trace", "no_such_function", prefix=AS_NOBODY, status=1).stderr
    assert "sudo" in said and "no_such_function" not in said


def sample_marked_lines(count, seed):
    """Lines of functions in the kernel's lasting text, at most three from each."""
    choice = random.Random(seed)
    symbols = subprocess.check_output(["nm", "-n", kernel.vmlinux()], text=True)
    text = symbols[symbols.index(" _stext\n"):symbols.index(" _etext\n")]
    names = Counter(re.findall(r" [Tt] (?!__pfx_|__SCT__)(\w+)$", text, re.MULTILINE))
    points = []
    for name in choice.sample(sorted(name for name, n in names.items() if n == 1), 2 * count):
        listing = subprocess.run([PLAIN_TUI_TOP, "probe", "-k", kernel.vmlinux(), "-L", name],
                                 env=environment(), capture_output=True, text=True, check=False)
        marked = sorted(set(re.findall(r"^ {0,6}(\d+)(?:  |$)", listing.stdout, re.MULTILINE)))
        points += [f"{name}:{n}" for n in choice.sample(marked, min(3, len(marked)))]
        if len(points) >= count:
            return points[:count]
    raise AssertionError(f"only {len(points)} marked lines")


def test_the_kernel_accepts_every_marked_line_of_a_sample(guest):
    options = [word for number, point in enumerate(sample_marked_lines(200, seed=6))
               for word in ("-D", f"sample:line{number}x={point}")]
    definitions = run("probe", "-k", kernel.vmlinux(), *options).stdout
    assert len(set(re.findall(r"/line(\d+)x", definitions))) == 200
    (guest.shared / "sampled-lines").write_text(definitions)
    refused = guest.shell(f"""while read -r line; do
        echo "$line" >> {KPROBES} 2>/dev/null || echo "$line"
    done < {guest.shared}/sampled-lines""").stdout
    assert refused == ""
    assert guest.read(KPROBES).count("\n") == definitions.count("\n")
