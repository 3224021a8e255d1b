"""Plain tui-top, driven by keys from a hot module to the program behind it."""

import re

import pytest

from support import kernel
from support.workloads import build

SIZE = (130, 50)


def open_module(guest, name, *flags):
    """Leaves the cursor on the module's row in the Objects view."""
    terminal = guest.terminal(*flags, size=SIZE)
    terminal.wait_for("md4_update")
    terminal.press("4")
    terminal.wait_for("functions", name, "[kernel]", "[algif_hash]", "kernel_hash")
    terminal.press("/")
    terminal.type(name)
    terminal.press("Enter")
    terminal.wait_for_selected(name)
    return terminal


@pytest.mark.usefixtures("hasher")
@pytest.mark.parametrize("flags, system_call", [((), "do_syscall_64"), (("-m32",), "syscall_32")])
def test_from_a_module_up_to_main(guest, flags, system_call):
    guest.start(build("kernel_hash.c", *flags), 600).wait_for_output("hashing")
    terminal = open_module(guest, "[md4]")
    terminal.press("Enter")
    terminal.wait_for("Objects ", "md4_update")
    terminal.press("Space", "Home")
    terminal.wait_for("Paused")
    terminal.select("md4_update")
    terminal.press("H")
    chain = ("md4_update", r"\[algif_hash\] [^\n]* hash_sendmsg", system_call, "hash_block",
             r"\bmain\b")
    terminal.wait(lambda screen: re.search(".*".join(chain), screen, re.DOTALL), chain)
    terminal.quit()


def test_details_unsampled_functions_and_an_unload(guest, hasher):
    guest.mount("-o", "bind", kernel.vmlinux().parents[1], "/usr/lib/debug")
    guest.hide("/usr/lib/debug/boot")
    hashing = guest.start(hasher, 600)
    hashing.wait_for_output("hashing")
    base = re.search(r"^md4 .* (0x\w+)", guest.read("/proc/modules"), re.MULTILINE)[1]
    terminal = open_module(guest, "[md4]", "--window", "all", "-F", 200)

    terminal.press("i")
    terminal.wait_for(f"{base}-0x", kernel.build_id(kernel.module_debug_file("md4")),
                      f" /lib/modules/{kernel.release()}/kernel/crypto/md4.ko",
                      f" /usr/lib/debug/lib/modules/{kernel.release()}/kernel/crypto/md4.ko")
    terminal.press("Escape")
    terminal.wait_until_gone("Build ID")

    hashing.end()
    guest.run("rmmod", "md4")
    terminal.wait_for_match(r"\[md4\].*unloaded")
    terminal.press("Space", "Enter")
    assert "md4_mod_init" not in terminal.wait_for("md4_update")
    terminal.press("u")
    terminal.wait_for("md4_mod_init")
    terminal.quit()


def test_a_late_module_appears_on_the_screen(guest, hasher):
    guest.run("modprobe", "-r", "rmd160")
    terminal = guest.terminal(size=SIZE)
    terminal.wait_for("[kernel]")
    guest.start(hasher, 600, "rmd160")
    assert "[unknown module]" not in terminal.wait_for_match(r"\[rmd160\] .* rmd160_").string
    terminal.quit()
