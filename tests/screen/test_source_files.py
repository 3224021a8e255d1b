"""`probe -L` on a terminal: finding and showing sources, variables, the command and the editor."""

import os
import random
import re
import shlex
import shutil
import subprocess

import pytest

from support import kernel
from support.browser import LEDGER, browsing, go_to, line_number, open_function, row_with
from support.product import TUI_TOP, run
from support.terminal import Terminal, tui_top
from support.workloads import WORKLOADS, build, build_go, need, source_of

SMALL = b"volatile int sink;\nint main(void)\n{\n\tsink = 1; /* %s */\n\treturn 0;\n}\n"
CALLING = b"static int callee(void) { return 7; }\nint main(void)\n{\n\treturn callee();\n}\n"


def compile_in(folder, text, *flags, compiler="gcc"):
    """Builds folder/program from src/small.c, by that relative path."""
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "src" / "small.c").write_bytes(text)
    subprocess.run([need(compiler), "-g", "-w", *flags, "src/small.c", "-o", "program"],
                   cwd=folder, check=True)
    return folder / "program"


def listing(program, *args):
    result = run("probe", "-x", program, "-L", "main", *args)
    return result.stdout + result.stderr


def test_marks_are_those_of_the_piped_listing():
    program = build("ledger.c")
    piped = re.findall(r"^ {0,6}(\d+)  ", run("probe", "-x", program, "-L", "settle").stdout, re.M)
    with browsing(program, "settle:6") as terminal:
        terminal.wait_for_selected("the hot line")
        assert re.findall(r"○ +(\d+)", terminal.text()) == piped != []
        assert "Self" not in terminal.text()
        open_function(terminal, "round_off")


def test_a_wrong_name_closes_the_screen_with_a_suggestion():
    with tui_top("probe", "-x", build("ledger.c"), "-L", "setle") as terminal:
        assert "settle" in terminal.wait_for_exit(status=1)


def test_variables_members_and_the_command():
    program = build("ledger.c")
    with browsing(program, "settle:5", size=(200, 40)) as terminal:
        terminal.wait_for_match(r"▸ account +struct account \*")
        terminal.press("v", "Enter")
        terminal.wait_for("balance long int")
        terminal.select("owner")
        terminal.press("Space")
        terminal.wait_for_match(r"\[x\] +▸ owner")
        terminal.press("Space", "Right")
        terminal.wait_for("const char *")
        terminal.select("number")
        terminal.press("Space", "y")
        command = shlex.split(terminal.wait_for_match("^tui-top probe .*")[0])
    assert command[2:] == ["-x", str(program), "--trace", "settle:5 account->owner.number"]
    assert "settle" in run("probe", *command[2:4], "-D", command[5]).stdout


def test_a_pointer_is_not_called_unreadable_if_its_target_can_be_read():
    source = source_of("probe_shapes.c")
    for mark, shown in (("computed", "span  global"), ("implicit", "*both")):
        with browsing(build(source.name), f"{source.name}:{line_number(f'/* {mark} */', source)}",
                      size=(100, 24)) as terminal:
            assert "not readable" not in terminal.wait_for(f" {shown}")


def test_keys_typed_before_the_members_are_read_wait_for_them():
    with browsing(build("ledger.c"), "settle:5", size=(200, 40)) as terminal:
        terminal.wait_for("struct account *")
        terminal.press("v", "Enter", "Down", "Space", "y")
        terminal.wait_for_match("^tui-top probe .*settle:5 account->balance'")
        terminal.quit()


def test_a_go_string_is_ticked_as_one_value():
    with browsing(build_go("probe_values.go"), "main.transfer", size=(200, 40)) as terminal:
        terminal.wait_for_match(r"memo +.*string")
        terminal.press("v")
        terminal.select("memo")
        terminal.press("Space", "y")
        terminal.wait_for_match("^tui-top probe .* memo'")
        terminal.quit()


def test_a_variable_that_cannot_be_read_says_so():
    with browsing(build("ledger.c"), "audit:3", size=(200, 40)) as terminal:
        terminal.wait_for_match(r"│ +cents +long int +\w+")
        terminal.press("v")
        terminal.wait_for("cents: optimized out")
        terminal.press("Space")
        terminal.wait_for("cents cannot be read")


def test_namesakes_are_stepped_through_and_told_apart(tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.c").write_text(
            f"static int helper(int x)\n{{\n\treturn x + 1; /* of {name} */\n}}\n"
            f"int {'main' if name == 'one' else name}(void) {{ return helper(1); }}\n")
    subprocess.run(["gcc", "-g", "one.c", "two.c"], cwd=tmp_path, check=True)
    with browsing(tmp_path / "a.out", "helper") as terminal:
        terminal.wait_for("1 of 2", "of one")
        terminal.press(">")
        terminal.wait_for("2 of 2", "of two")
        go_to(terminal, "return")
        terminal.press("y")
        terminal.wait_for("--trace helper@two.c:2")


def test_text_as_people_save_it(tmp_path):
    text = b"\xef\xbb\xbf" + (SMALL % b"gr\xfc\xdf \x1b]0;title\x07").replace(b"\n", b"\r\n")
    with browsing(compile_in(tmp_path, text), "main", size=(180, 24)) as terminal:
        row = row_with(terminal.text(), "sink = 1")
        assert row.rstrip().endswith(" 4          sink = 1; /* grüß \\x1b]0;title\\x07 */")
        assert terminal.variable("pane_title") != "title"


def test_without_the_source_marks_show_and_a_directory_can_be_typed(tmp_path):
    program = compile_in(tmp_path / "built", SMALL % b"found")
    shutil.move(tmp_path / "built" / "src", tmp_path / "moved")
    with browsing(program, "main") as terminal:
        screen = terminal.wait_for("cannot find the source file")
        assert "built/src/small.c" in re.sub(r"\s*│.*\n ", "", screen)
        assert re.search(r"○ +2 +4  main\+", screen)
        terminal.press("s")
        terminal.type(f"{tmp_path}/moved\r")
        terminal.wait_for("/* found */")


def test_places_where_a_source_is_looked_for(tmp_path):
    program = compile_in(tmp_path / "built", SMALL % b"found", f"-fdebug-prefix-map={tmp_path}=/ci")
    assert "/* found */" in listing(program), "beside the program"
    program = shutil.move(program, tmp_path)
    assert "/ci/built/src/small.c" in listing(program)
    assert "/* found */" not in listing(program, "--source-map", f"/c={tmp_path}")
    for args in (["--source-map", f"/ci={tmp_path}"], ["--source", tmp_path],
                 ["--source", tmp_path / "built"], ["--source", tmp_path / "built" / "src"]):
        assert "/* found */" in listing(program, *args), args


@pytest.mark.parametrize("kind", ["fifo", "device", "huge"])
def test_what_is_no_source_is_refused_at_once(tmp_path, kind):
    program = compile_in(tmp_path, SMALL % b"")
    source = tmp_path / "src" / "small.c"
    if kind == "huge":
        os.truncate(source, 1 << 40)
        assert "larger than 32 MiB" in listing(program)
        return
    source.unlink()
    if kind == "fifo":
        os.mkfifo(source)
    else:
        source.symlink_to("/dev/zero")
    assert "not a regular file" in listing(program)


@pytest.mark.parametrize("flags", [(), ("-gz",), ("-gsplit-dwarf",)], ids=str)
def test_a_checksum_tells_an_edit_from_a_touch(tmp_path, flags):
    program = compile_in(tmp_path, SMALL % b"old", "-gdwarf-5", *flags, compiler="clang")
    source = tmp_path / "src" / "small.c"
    os.utime(source, (0, program.stat().st_mtime + 100))
    assert "match" not in listing(program)
    source.write_bytes(SMALL % b"new")
    os.utime(source, (0, 0))
    with browsing(program, "main") as terminal:
        terminal.wait_for("does not match", "checksum", "/* new */")


def test_without_a_checksum_time_and_length_give_the_warning(tmp_path):
    program = compile_in(tmp_path, SMALL % b"")
    source = tmp_path / "src" / "small.c"
    assert "match" not in listing(program)
    os.utime(source, (0, program.stat().st_mtime + 100))
    assert "may not match" in listing(program)
    source.write_text("int main(void);\n")
    assert "it ends before line 6" in listing(program)


def test_the_editor_gets_the_line_and_runs_as_the_user_of_sudo():
    editor = """sh -c 'echo "$0 $1 as $(id -u):$(id -g)"; read -r _'"""
    user = "65534:65534" if os.geteuid() == 0 else f"{os.getuid()}:{os.getgid()}"
    env = {"EDITOR": editor, "SUDO_UID": 65534, "SUDO_GID": 65534}
    with browsing(build("ledger.c"), "settle:6", env=env) as terminal:
        terminal.press("e")
        terminal.wait_for(f"+{line_number('the hot line')} {LEDGER} as {user}")
        terminal.press("C-c")
        terminal.wait_for_selected("the hot line")


@pytest.mark.parametrize("compiler, call", [
    ("gcc -m32", "calll"), ("aarch64-linux-gnu-gcc", "bl"),
    ("powerpc64-linux-gnu-gcc", "bl"), ("powerpc64le-linux-gnu-gcc", "bl"),
])
def test_assembly_of_other_architectures(tmp_path, compiler, call):
    compiler, *flags = compiler.split()
    program = compile_in(tmp_path, CALLING, "-nostdlib", "-emain", *flags, compiler=compiler)
    with browsing(program, "main:2") as terminal:
        terminal.press("A")
        terminal.wait_for_match(rf"{call} +callee$|{call} +callee ")
        terminal.press("A", "Enter")
        terminal.wait_for("return 7;")


def test_a_kernel_by_its_vmlinux():
    with tui_top("probe", "-k", kernel.vmlinux(), "-s", kernel.source_dir(), "-L", "vfs_read",
                 size=(180, 50)) as terminal:
        terminal.wait_for("fs/read_write.c", "FMODE_CAN_READ", "struct file *")
        go_to(terminal, "rw_verify_area")
        terminal.press("Enter")
        terminal.wait_for("int rw_verify_area(")
        terminal.press("o")
        terminal.type("kmalloc")
        terminal.wait_for_selected(" kmalloc  inlined")
        terminal.press("Enter")
        terminal.wait_for("include/linux/slab.h")
        terminal.quit()


KEYS = [*"jkjknNHmMAvvpPTy%>siox/ I1?", "Enter", "Enter", "Escape", "Up", "Down", "Left", "Right",
        "NPage", "PPage", "Home", "End", "BSpace", "Tab", "a"]


def test_random_keys_and_sizes(tmp_path):
    program, profile = build("ledger.c"), tmp_path / "ledger.pb.gz"
    run("record", "-o", profile, "--", program, 0.2)
    dice = random.Random(5)
    with Terminal(TUI_TOP, "report", profile, env={"EDITOR": "true"}, cwd=WORKLOADS) as terminal:
        terminal.wait_for("settle")
        for _ in range(25):
            terminal.resize(100, 30)
            terminal.press("C-u", "Escape", "Escape", "Escape")
            terminal.press("1", "Escape", "Escape")
            open_function(terminal, dice.choice(["settle", "main"]))
            terminal.wait_for_match("Line|Offset")
            terminal.resize(dice.choice([1, 7, 40, 80, 115, 200]), dice.choice([1, 4, 7, 24, 50]))
            for _ in range(5):
                terminal.press(*dice.choices(KEYS, k=12))
                terminal.click(dice.randrange(90), dice.randrange(2, 20), dice.choice([0, 0, 65]))
        terminal.resize(100, 30)
        terminal.press("C-c")
        terminal.wait_for_exit()
