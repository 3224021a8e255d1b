"""What makes the first screen readable: parts, short names, hiding, comparing, titles, notes and help."""

import subprocess

import pytest

from support.product import run
from support.terminal import tui_top, wait_for_rows
from support.workloads import build

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
SHARDED = f"shop::cache::Sharded<{STRING}, std::vector<int, std::allocator<int> > >"


def folded(tmp_path, text, name="p.folded"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def test_parts_nest_and_the_cold_ones_share_a_row(tmp_path):
    stacks = "p;main;run;decode_[i];read_[i] 50\np;main;run;decode_[i] 10\np;main;run 19\n" + "".join(
        f"p;main;run;part_{n}_[i] {n}\n" for n in range(1, 7))
    with tui_top("report", folded(tmp_path, stacks)) as terminal:
        wait_for_rows(terminal, "100.0% 100.0% ▸ run mostly decode")
        terminal.press("Enter", "j", "Enter")
        wait_for_rows(terminal, "100.0% 100.0% ▾ run mostly decode", "60.0% ├─▾ i decode", "50.0% │ · i read",
                      "6.0% ├─· i part_6", "5.0% ├─· i part_5", "4.0% ├─· i part_4",
                      "6.0% ├─▸ 3 more inlined parts", "100.0% └─· main")
        terminal.press("k", "H")
        terminal.wait_for_selected("└─· main")
        terminal.press("S", "C-u", "Tab")
        terminal.type(f"{tmp_path}/saved.folded\r")
        terminal.wait_for("aved 100 samples")
        terminal.quit()
    assert "decode_[i];read_[i] 50" in (tmp_path / "saved.folded").read_text()


def test_long_names_keep_their_own_end_in_every_view(tmp_path):
    stacks = "".join(f"p;main;{SHARDED}::{name} {count}\n" for name, count in (("get", 50), ("put", 30), ("drop", 15)))
    with tui_top("report", folded(tmp_path, stacks + "p;main;helper.lto_priv.0 5\n")) as terminal:
        short = "shop::cache::Sharded<basic_string<…>, vector<…> >"
        wait_for_rows(terminal, f"50.0% 50.0% ▸ {short}::get", f"30.0% 30.0% ▸ {short}::put",
                      f"15.0% 15.0% ▸ {short}::drop", "5.0% 5.0% ▸ helper")
        terminal.press("F")
        terminal.wait(lambda screen: "".join(f"{SHARDED}::get".split()) in "".join(screen.split()), "the whole name")
        terminal.press("F", "3")
        terminal.wait_for("▏…drop", "▏shop::cache::Sharded<…>::get", "▏…cache::Sharded<…>::put")
        terminal.quit()


def test_hidden_code_gives_its_time_to_its_callers(screen):
    screen.press("x")
    screen.wait_for("hiding compress")
    screen.wait(lambda text: "▸ compress" not in text, "compress to go")
    screen.select("copy_bytes")
    screen.press("-", "Home")
    screen.wait_for("hiding [kernel], compress", "1,000 samples")
    screen.wait_for_match(r"15\.0% +15\.0% .*▸ write")
    screen.wait_for_match(r"30\.0% +75\.0% .*▸ handle")
    screen.press("Escape")
    screen.wait_for("copy_bytes", "hiding compress")
    screen.press("Escape")
    wait_for_rows(screen, "45.0% 45.0% ▸ compress")


@pytest.fixture(name="tuned")
def one_function_made_faster(tmp_path):
    return (folded(tmp_path, "p;main;untouched 400\np;main;tuned 100\n"), "--baseline",
            folded(tmp_path, "p;main;untouched 400\np;main;tuned 600\n", "before.folded"))


def test_the_screen_compares_time(tuned):
    with tui_top("report", *tuned) as terminal:
        wait_for_rows(terminal, "80.0% 0.0% 80.0% ▸ untouched", "20.0% -50.0% 20.0% ▸ tuned")
        terminal.wait_for("change of time: 1000 samples before, 500 now (-50.0%)")
        terminal.press("=")
        wait_for_rows(terminal, "80.0% +40.0% 80.0% ▸ untouched", "20.0% -40.0% 20.0% ▸ tuned")
        terminal.quit()


@pytest.mark.parametrize("flags, changes", [((), ["+40.00%", "-40.00%"]),
                                            (("--compare", "time"), ["+0.00%", "-50.00%"])])
def test_text_compares_shares_unless_told(tuned, flags, changes):
    text = run("report", *tuned, "--no-children", *flags).stdout
    assert [line.split()[1] for line in text.splitlines() if not line.startswith("#")] == changes
    assert ("1000 before, 500 now" in text) == bool(flags)


def test_overloads_keep_their_baseline(tmp_path):
    program = build("overloads.cc")
    run("record", "-o", tmp_path / "now.pb.gz", "--", program)
    run("report", tmp_path / "now.pb.gz", "-o", tmp_path / "now.folded")
    with tui_top("report", tmp_path / "now.pb.gz", "--baseline", tmp_path / "now.folded", size=(100, 24)) as terminal:
        for parameter in ("int", "double"):
            terminal.wait_for_match(rf"%~ +0\.0% .*▸ spin\({parameter}\)")
        assert " new " not in terminal.text()
        terminal.quit()


def test_threads_show_titles_and_a_stripped_program_is_raised(tmp_path):
    stripped = tmp_path / "backend"
    subprocess.run(["strip", "-o", stripped, build("overloads.cc")], check=True)
    with subprocess.Popen(["backend: alice orders UPDATE", "forever"], executable=stripped) as process:
        try:
            with tui_top("-p", process.pid, size=(100, 24)) as terminal:
                terminal.wait_for("of the time has no names: backend has no symbols for it", "! 1 note")
                terminal.press("!")
                terminal.wait_for("--debug-dir")
                terminal.press("5")
                terminal.wait_for("▸ backend: alice orders UPDATE")
                terminal.quit()
        finally:
            process.kill()


def test_short_stacks_are_raised_with_their_remedy():
    with tui_top("--max-stack", 2, "--", build("overloads.cc"), size=(100, 24)) as terminal:
        terminal.wait_for("! 1 note")
        terminal.press("!")
        terminal.wait_for("of the stacks are cut short", "Raise --max-stack")
        terminal.quit()


def test_the_footer_stays_short_and_the_help_can_be_searched(screen):
    screen.resize(200, 24)
    screen.wait(lambda text: len(text.splitlines()[-1].strip().split("  ")) == 9, "nine keys in the footer")
    screen.type("?/baseline\r")
    text = screen.wait(lambda text: "/baseline" in text and "Move up" not in text and text, "the matches")
    assert "Mark what shows as the baseline" in text and "by time, or by share" in text
    screen.type("/K\r")
    assert "baseline" not in screen.wait_for("/K", "Hide the kernel")
    screen.press("Escape")
    screen.wait_for("Self is the share")
    screen.press("Escape")
    screen.wait_for("parse_request")
