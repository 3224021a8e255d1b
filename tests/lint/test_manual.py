"""Holds the man pages, the completion and the links in the docs against the product."""

import re
import subprocess

import pytest

from support.product import SOURCE, TUI_TOP, environment, run
from support.terminal import Terminal
from support.workloads import need

DOC = SOURCE / "doc"
COMMANDS = ("top", "record", "report", "annotate", "diff", "probe", "doctor", "list")


def page_of(command):
    return DOC / "man" / ("tui-top.1" if command == "top" else f"tui-top-{command}.1")


def section(command, title):
    text = page_of(command).read_text().replace("\\-", "-")
    return re.search(rf"^\.SH {title}\n(.*?)^\.SH ", text, re.MULTILINE | re.DOTALL)[1]


def flags_in_help(command):
    pairs = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", run(command, "--help").stdout, re.MULTILINE)
    return {flag for pair in pairs for flag in pair if flag}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_has_just_the_flags_of_the_option_table(command):
    in_page = set(re.findall(r"(?:^|(?<=\\fR, ))\\fB(--?\w[\w-]*)\\fR", section(command, "OPTIONS"), re.MULTILINE))
    assert in_page == flags_in_help(command)


def test_the_page_has_just_the_keys_of_the_action_table():
    table = (SOURCE / "ui/screen/action_list.h").read_text()
    actions = re.findall(r'X\(\w+,\s+\w+,\s+"([^"]*)",\s+N_\("[^"]*"\),\s+N_\("(.*)"\)\)', table)
    in_page = re.findall(r"^\.TP\n(.*)\n(.*)\.$", section("top", "KEYS"), re.MULTILINE)
    assert len(actions) > 40
    assert sorted((" ".join(re.findall(r"\\fB(.*?)\\fR", keys)), text) for keys, text in in_page) == sorted(actions)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_renders_without_warnings(command):
    result = subprocess.run([need("man"), "--warnings", "-l", page_of(command)], env=environment(),
                            capture_output=True, text=True, check=True)
    assert "SYNOPSIS" in result.stdout and result.stderr == ""


def complete(*words):
    script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tui_top; echo "${COMPREPLY[@]}"')
    return subprocess.run(["bash", "-c", script, "bash", DOC / "tui-top.bash", TUI_TOP, *words],
                          env=environment(), capture_output=True, text=True, check=True).stdout.split()


def test_completion():
    assert complete("re") == ["record", "report"]
    assert complete("record", "--format", "") == ["pprof", "folded", "html", "svg"]
    assert complete("report", "--sort", "=", "dso,sy") == ["dso,symbol"]
    assert complete("help", "an") == ["annotate"]
    assert complete("record", "ls", "--") == []
    assert complete("report", "") == []
    assert "true" in complete("--", "tru")
    for command in COMMANDS:
        assert set(complete(command, "--")) == {f for f in flags_in_help(command) if f.startswith("--")}


def test_zsh_completes_from_the_same_table(tmp_path):
    (tmp_path / "_tui-top").symlink_to(DOC / "tui-top.zsh")
    (tmp_path / "some.pb.gz").touch()
    (tmp_path / ".zshrc").write_text(f"cd {tmp_path}; fpath=($PWD $fpath); path=({TUI_TOP.parent} $path)\n"
                                     "PS1='ready> '; bindkey -e; autoload -U compinit; compinit -u -D\n")
    with Terminal(need("zsh"), "-d", "-i", env={"ZDOTDIR": tmp_path}) as shell:
        shell.wait_for("ready>")
        for typed, wanted in [("ann", "tui-top annotate"), ("report --sort=dso,sy", "--sort=dso,symbol"),
                              ("report so", "report some.pb.gz"), ("record -F 9 whoam", "-F 9 whoami"),
                              ("record --all-", "sample only user code")]:
            shell.press("C-u")
            shell.type(f"tui-top {typed}")
            shell.press("Tab")
            shell.wait_for(wanted)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    def links(page):
        return {(page.parent / to).resolve() for to in re.findall(r"]\(([\w./-]+)[)#]", page.read_text())}

    pages = set(DOC.glob("*.md"))
    assert pages <= links(SOURCE / "README.md")
    assert [to for page in (SOURCE / "README.md", *pages) for to in links(page) if not to.exists()] == []
