"""Live sampling on aarch64, with the default event of a machine that has a PMU."""


def test_the_default_event_is_cycles(each_guest):
    program = each_guest.build("chains.c")
    profile = each_guest.shared / "default.pb.gz"
    each_guest.tui_top("record", "-o", profile, "--", program, 0.3)
    assert "cycles" in each_guest.tui_top("report", "--stdio", profile).stdout
    each_guest.fold(profile).require_chain("main", "outer", "middle", "hot")
