"""The runtimes' frames on the guest's kernel, whose verifier may be older, and across the whole box."""

from pathlib import Path

from support.objects import tool
from support.runtimes import (FOREVER, PROGRAMS, find, in_order, of_program, require_python_in_guest, require_share)


def test_the_whole_box_has_python_s_frames_from_a_container(guest):
    require_python_in_guest(guest)


def test_the_whole_box_has_java_s_and_javascript_s_frames(guest):
    jdk = Path(find("openjdk", "system", "javac")).resolve().parent
    tool(jdk / "javac", "-d", guest.shared / "classes", PROGRAMS / "Shares.java")
    tool("cp", "-rL", Path(find("nodejs", "system", "node")), guest.shared / "node")
    programs = [guest.start(jdk / "java", "-Xint", "-XX:+UseSerialGC", "-Xshare:auto", "-cp", guest.shared / "classes",
                            "demo.Shares", "busy", FOREVER),
                guest.start(guest.shared / "node", PROGRAMS / "shares.js", "busy", FOREVER)]
    for program in programs:
        program.wait_for_output("ready")
    stacks = of_program(guest.record("-a", "-F", 200, "--duration", 3))
    for prefix in ("demo.Shares.", ""):
        main, busy, heavy = (prefix + name for name in ("main", "busy", "heavy"))
        require_share(stacks.through(heavy), in_order(main, busy, heavy), 0.95)
