"""Programs that come and go, and limits on descriptors and memory."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.farm import HOT, Farm, small_program
from support.product import PLAIN_TUI_TOP, ROOMY_RINGS, TUI_TOP, Stacks, environment, record, wait_until
from support.terminal import Terminal
from support.workloads import build, preloading, running

MEBIBYTE = 1 << 20


def test_every_program_of_a_farm_is_named_with_few_descriptors(tmp_path):
    command = Farm(small_program()).command(tmp_path, 200)
    stacks = record("--", *command, prefix=("prlimit", "--nofile=64"))
    for function in (HOT, "farm_step_[i]"):
        assert {stack[0] for stack in stacks.through(function)} == {f"p{n}" for n in range(200)}


def programs_held_open(pid):
    def target(link):
        try:
            return os.readlink(link)
        except FileNotFoundError:
            return ""
    return [path for path in map(target, Path(f"/proc/{pid}/fd").iterdir()) if re.search(r"/p\d+( .deleted.)?$", path)]


def test_deleted_files_of_exited_programs_are_let_go_and_keep_their_names(tmp_path):
    command = Farm(small_program()).command(tmp_path, 40, then="read -r _")
    with running(TUI_TOP, "record", *ROOMY_RINGS, "-o", tmp_path / "out.folded", "--", *command,
                 stdin=subprocess.PIPE, env=environment()) as recorder:
        wait_until(lambda: len(programs_held_open(recorder.pid)) == 40, "every program to be read")
        for program in tmp_path.glob("p*"):
            program.unlink()
        wait_until(lambda: len(programs_held_open(recorder.pid)) <= 2, "the deleted files to be closed")
        recorder.communicate(b"\n")
        assert recorder.returncode == 0
    assert len({stack[0] for stack in Stacks.parse((tmp_path / "out.folded").read_text()).through(HOT)}) == 40


def address_space_of(pid):
    return int(re.search(r"VmSize:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


# ASan cannot run under a limit on address space, so these use the plain build.
def test_short_of_memory_it_gives_up_dwarf_and_goes_on(tmp_path):
    command = Farm(small_program()).command(tmp_path, 3)
    command[2] = "echo ready; read -r _; " + command[2]
    with running("prlimit", f"--as={1024 * MEBIBYTE}", PLAIN_TUI_TOP, "record", "-o", tmp_path / "out.folded", "--",
                 *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                 env=environment()) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        limit = address_space_of(recorder.pid) + 20 * MEBIBYTE
        subprocess.run(["prlimit", f"--pid={recorder.pid}", f"--as={limit}"], check=True)
        assert any("memory is short" in line for line in recorder.stderr)
        recorder.communicate("\n")
        assert recorder.returncode == 0
    stacks = Stacks.parse((tmp_path / "out.folded").read_text())
    assert stacks.through(HOT).total() > 10 and stacks.through("farm_step_[i]").total() == 0


def failing_allocations(trigger, count):
    return {"LD_PRELOAD": preloading("no_memory.c")["LD_PRELOAD"], "FAIL_WHEN": trigger, "FAILURES": count}


@pytest.fixture(name="spinner")
def spinner_that_tells_its_pid(tmp_path):
    return ["sh", "-c", f"echo $$ >{tmp_path}/pid; exec env -u LD_PRELOAD {build('chains.c')} 600 thread"]


def wait_for_end_of_spinner(tmp_path):
    stat = Path(f"/proc/{(tmp_path / 'pid').read_text().strip()}/stat")
    wait_until(lambda: not stat.exists() or ") Z" in stat.read_text(), "the command to end")


@pytest.mark.parametrize("failures", (3, 10**9))
def test_out_of_memory_it_says_so_restores_the_terminal_and_ends_the_command(tmp_path, spinner, failures):
    variables = [f"{name}={value}" for name, value in failing_allocations(tmp_path / "now", failures).items()]
    with Terminal("env", *variables, PLAIN_TUI_TOP, "--", *spinner, cwd=tmp_path, size=(120, 24)) as terminal:
        terminal.wait_for("chains", "samples")
        (tmp_path / "now").touch()
        terminal.wait_for_exit(status=1)
        assert "stopped early: out of memory" in terminal.text()
        assert terminal.variable("alternate_on") == "0"
    wait_for_end_of_spinner(tmp_path)
    if failures == 3:
        saved = subprocess.run([TUI_TOP, "report", "--stdio", tmp_path / "tui-top-rescued.pb.gz"],
                               env=environment(), capture_output=True, text=True, check=True)
        assert "chains" in saved.stdout
