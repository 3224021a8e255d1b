"""probe -L, -V and -D on a running kernel with modules."""

from support import kernel
from support.probe_lines import parse_listings

KPROBES = "/sys/kernel/tracing/kprobe_events"


def test_a_function_of_a_module_that_is_loaded_or_not(guest):
    def said(*args):
        return guest.tui_top("probe", *args, status=1).stderr

    guest.shell("rmmod wp512 2>/dev/null || true")
    assert "module wp512, which is not loaded" in said("-L", "wp512_update")
    guest.run("modprobe", "wp512")
    guest.later(guest.run, "rmmod", "wp512")
    assert "Did you mean wp512_update [wp512]?" in said("-D", "wp512_updte")
    assert "-dbg" in said("-L", "wp512_update")
    assert guest.tui_top("probe", "-D", "wp512_update").stdout.split()[1] == "wp512:wp512_update+0"

    guest.install_debug_package()
    listed = guest.tui_top("probe", "-s", kernel.source_dir(), "-L", "wp512_update").stdout
    assert parse_listings(listed)[0].marked[0].startswith("static int wp512_update(")
    assert "struct shash_desc *" in guest.tui_top("probe", "-V", "wp512_update").stdout


def test_what_is_refused_is_what_the_kernel_refuses(guest):
    guest.install_debug_package()
    names = ["vsnprintf", "do_int3", "start_kernel", "do_syscall_64"]
    assert guest.tui_top("probe", *[w for name in names for w in ("-D", name)], status=1).stdout == ""
    for name in names:
        assert guest.shell(f"echo 'p:refused/it {name}' >> {KPROBES}", status=None).returncode != 0
    assert "refused" not in guest.read(KPROBES)
