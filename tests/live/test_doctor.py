"""tui-top doctor."""

import re
from pathlib import Path

from support.objects import AS_NOBODY, diagnosis, need_root, place, public_folder, spinning, tool
from support.product import TUI_TOP, environment, run
from support.workloads import build


def checks(report):
    """{subject: (mark, the lines under it)}"""
    return {subject: (mark, rest) for mark, subject, rest in
            re.findall(r"^(ok|partly|missing) +(.*)\n((?: .*\n)*)", report, re.MULTILINE)}


def finding(report, word):
    return next(result for subject, result in checks(report).items() if word in subject)


def test_each_subject_is_covered_and_what_is_missing_says_why():
    report = run("doctor").stdout
    for word in ("own processes", "whole box", "PMU", "Kernel symbols", "tracefs", "kprobes", "uprobes", "debuginfod"):
        mark, details = finding(report, word)
        assert mark == "ok" or details.strip()
    assert finding(report, "own processes")[0] == "ok"


def test_debuginfod():
    def said(*flags, **env):
        return finding(run("doctor", *flags, env=env).stdout, "debuginfod")

    assert "sudo --preserve-env=DEBUGINFOD_URLS" in said(SUDO_USER="someone")[1]
    assert said(DEBUGINFOD_URLS="file:///nonexistent")[0] == "ok"
    assert "leave out --no-debuginfod" in said("--no-debuginfod", DEBUGINFOD_URLS="file:///nonexistent")[1]


def test_tracefs_once_it_is_mounted():
    need_root()
    mounted = ("unshare", "--mount", "sh", "-c", 'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh")
    report = run("doctor", prefix=mounted).stdout
    assert finding(report, "tracefs")[0] == finding(report, "uprobes")[0] == "ok"


def test_an_ordinary_user_gets_the_command_that_would_allow_more():
    need_root()
    with public_folder() as folder:
        report = tool(*AS_NOBODY, place(TUI_TOP, folder / "tui-top"), "doctor", env=environment())
    mark, details = finding(report, "whole box")
    is_allowed = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text(encoding="ascii")) <= 0
    assert mark == "ok" if is_allowed else "sysctl" in details


def test_the_objects_of_a_process():
    program = build("named.c")
    with spinning(program) as pid:
        assert diagnosis(pid, "/named").split() == f"ok {program} Names: its symbol table DWARF: {program}".split()
        assert "DWARF: /usr/lib/debug/.build-id/" in diagnosis(pid, "/libc.so.6")


def test_an_ordinary_user_reaches_a_deleted_program():
    need_root()
    with public_folder() as folder:
        program = place(build("named.c"), folder / "named")
        with spinning(*AS_NOBODY, program) as pid:
            program.unlink()
            report = tool(*AS_NOBODY, place(TUI_TOP, folder / "tui-top"), "doctor", "-p", pid, env=environment())
    assert finding(report, str(program))[0] == "ok"


def test_a_process_that_does_not_exist():
    assert "there is no process 4194304" in run("doctor", "-p", 4194304, status=1).stderr
