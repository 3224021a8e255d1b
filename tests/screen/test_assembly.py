"""The line browser's assembly: arrows, names for data, and places from an oops."""

import re

import pytest

from support.browser import WIDE, browsing
from support.probe_lines import Judge, build_lines, line_of
from support.terminal import tui_top
from support.workloads import build

INSTRUCTION = re.compile(r"^(.*?) +[0-9a-f]+ +\+(0x[0-9a-f]+|0):? +(\w+) *(.*)", re.M)


def assembly_of(terminal):
    terminal.press("A")
    terminal.wait_for("Offset")
    return "\n".join(line[:119].rstrip() for line in terminal.wait_for_match(r" ret\w*\b").string.splitlines())


@pytest.mark.parametrize("command, names", [
    ("gcc -O2 -fno-plt", ["puts@got"]), ("gcc -O2 -fno-pie -no-pie", ["table"]),
    ("gcc -O2 -m32 -fno-pie -no-pie", ["table"]), ("aarch64-linux-gnu-gcc -O2 -fno-section-anchors", ["table"])])
def test_data_is_named(command, names):
    compiler, *flags = command.split()
    with browsing(build("data_names.c", *flags, compiler=compiler), "refers", size=(180, 70)) as terminal:
        remarks = ", ".join(re.findall(r"  # (.*)", assembly_of(terminal))).split(", ")
    assert {"counter", "pair+0x8", r'"a \"text\"\n."', "callback", *names} <= set(remarks)
    assert not [remark for remark in remarks if remark.startswith("0x")]


def test_arrows_lead_from_each_jump_to_its_target():
    with browsing(build("data_names.c", "-O1"), "loops") as terminal:
        rows = INSTRUCTION.findall(assembly_of(terminal))
    offsets = [offset for _, offset, _, _ in rows]
    jumps = [(index, offsets.index(operand[1:])) for index, (_, _, name, operand) in enumerate(rows) if name[0] == "j"]
    assert any(source < target for source, target in jumps) and any(source > target for source, target in jumps)
    for source, target in jumps:
        assert rows[target][0].endswith("▸") and rows[source][0][-1] in ("▸", "↓" if target > source else "↑")
        lane = re.search("[┌├└]", rows[source][0]).start()
        assert rows[target][0][lane] in "┌├└"
        assert all(rows[index][0][lane] in "│├─" for index in range(min(source, target) + 1, max(source, target)))


def test_a_place_in_an_oops_opens_its_line_its_frames_and_its_instruction():
    program = build_lines()
    judge = Judge(program)
    start, size = judge.symbols["inlines_it"][0]
    call = max(address for address, text in judge.instructions(start, size).items() if "<consume>" in text)
    place = f"inlines_it+{call - start:#x}/{size:#x}"
    with browsing(program, place) as terminal:
        terminal.wait_for(f"{place} is in everywhere at lines.c:{line_of('lines.c', 'runs 36')}, inlined in inlines_it")
        terminal.wait_for_selected("return everywhere(value)")
        terminal.press(">")
        terminal.wait_for_selected("runs 36")
        terminal.press("A")
        assert f"+{call - start:#x}" in terminal.wait_for_selected("consume")

        for typed in (f"[  12.345678]  ? {place} [lines]", f"[lines+{call:#x}]", f"{call:#x}"):
            terminal.press("o")
            terminal.type(typed)
            terminal.wait_for("1 match")
            terminal.press("Enter")
            terminal.wait_for_selected("return everywhere(value)")


def test_merged_lines_and_merged_functions_are_marked():
    with browsing(build("merged_lines.c"), "validates:3") as terminal:
        screen = terminal.wait_for("the compiler merged")
        assert re.search(r"○\? +3 +\d+ +return -22", screen) and re.search(r"○ +4 +\d+ +note\(1\)", screen)
    twins = build("twins.c", "-O1", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", compiler="clang")
    with tui_top("-d", 0.2, "--", twins, "on", size=WIDE) as terminal:
        terminal.wait_for("rare")
        terminal.type("/rare\r")
        terminal.wait_for_selected("rare")
        terminal.press("i")
        terminal.wait_for_match("Same code +rare, often")
        terminal.press("i")
        terminal.wait_until_gone("Same code")
        terminal.press("a")
        terminal.wait_for("fires for all: rare, often")
        terminal.quit()
