"""Probes on aarch64: in a program, in the kernel and in a module."""

from support.probe_lines import parse_listings
from support.probes import TRACEFS, hits, marked_line

KPROBES = f"{TRACEFS}/kprobe_events"
HASH_20_MESSAGES = ("import _socket as s; a = s.socket(s.AF_ALG, s.SOCK_SEQPACKET);"
                    "a.bind(('hash', 'wp512')); import os; o = a._accept()[0];"
                    "[os.write(o, b'x' * n) for n in range(1, 21)]")


def test_a_kernel_line_is_counted_and_read_exactly(guest):
    guest.install_debug_package()
    point = guest.kernel.line_of("fs/read_write.c", "vfs_read", "rw_verify_area")
    result = guest.tui_top(
        "probe", "--trace", f"line={point} count name=file->f_path.dentry->d_name.name:string",
        "--trace", "back=vfs_read%return $retval",
        "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=4321", "count=37", "status=none")
    recorded = hits(result.stdout)
    assert [hit for hit in recorded if '"zero"' in hit] == ['line count=4321 name="zero"'] * 37
    assert recorded.count("back retval=4321") == 37
    assert guest.read(KPROBES) == ""


def test_a_module_is_listed_and_probed(guest):
    guest.install_debug_package()
    guest.run("modprobe", "-a", "algif_hash", "wp512")
    listed = guest.tui_top("probe", "-m", "wp512", "-s", guest.kernel.source_dir(), "-L", "wp512_update").stdout
    assert parse_listings(listed)[0].marked[0].startswith("static int wp512_update(")
    result = guest.tui_top("probe", "-m", "wp512", "--trace", "hit=wp512_update len",
                           "--", "python3", "-IS", "-c", HASH_20_MESSAGES)
    assert hits(result.stdout) == [f"hit len={n}" for n in range(1, 21)]


def test_a_program_is_listed_and_probed_at_a_line_and_a_return(each_guest):
    """A return probe replaces the link register, which the function then signs."""
    program = each_guest.build("sums.c", "-mbranch-protection=standard")
    line = marked_line("sums.c", "adds")
    listed = each_guest.tui_top("probe", "-x", program, "-L", "add_square").stdout
    assert any("/* adds */" in text for text in parse_listings(listed)[0].marked.values()), listed
    result = each_guest.tui_top("probe", "-x", program, "--trace", f"line={line} sum->total number",
                                "--trace", "back=add_square%return $retval", "--", program)
    totals = [sum(n * n for n in range(count + 1)) for count in range(11)]
    assert hits(result.stdout) == [hit for n in range(1, 11) for hit in (
        f"line sum->total={totals[n - 1]} number={n}", f"back retval={totals[n]}")]


def test_a_kernel_return_without_pointer_authentication(guest_without_pauth):
    result = guest_without_pauth.tui_top("probe", "--trace", "back=vfs_read%return $retval", "--",
                                         "dd", "if=/dev/zero", "of=/dev/null", "bs=4321", "count=5", "status=none")
    assert hits(result.stdout).count("back retval=4321") == 5
