"""Live sampling on aarch64, with the default event of a machine that has a PMU."""


def test_the_default_event_is_cycles(each_guest):
    program = each_guest.build("chains.c")
    profile = each_guest.shared / "default.pb.gz"
    each_guest.tui_top("record", "-o", profile, "--", program, 0.3)
    assert "cycles" in each_guest.tui_top("report", "--stdio", profile).stdout
    each_guest.fold(profile).require_chain("main", "outer", "middle", "hot")


def test_by_keys_from_a_hot_module_up_to_main(guest):
    guest.run("modprobe", "-a", "algif_hash", "md4")
    hasher = guest.build("kernel_hash.c", "-mbranch-protection=standard")
    guest.start("nice", hasher, 600).wait_for_output("hashing")
    terminal = guest.terminal("-F", 200, size=(130, 50))
    terminal.wait_for("cycles", "[md4]", timeout=200)
    terminal.press("4")
    terminal.wait_for("functions", "[md4]", "[algif_hash]", "kernel_hash")
    terminal.press("Space", "Home")
    terminal.wait_for("Paused")
    terminal.select("[md4]")
    terminal.press("Enter")
    terminal.wait_for("Objects ", "md4_update")
    terminal.press("Home")
    terminal.select("md4_update")
    terminal.press("H")
    terminal.wait_for_match(r"(?s)md4_update.*\[algif_hash\] [^\n]* hash_sendmsg.*hash_block.*\bmain\b")
    terminal.quit()
