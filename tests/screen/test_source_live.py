"""The line browser on live processes: where their sources come from, and probes set by key."""

import http.server
import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.browser import WIDE, go_to, open_function, row_with, shares
from support.probes import WITH_TRACEFS, needs_uprobes, uprobes
from support.product import TUI_TOP, run, wait_until
from support.terminal import Terminal, tui_top
from support.workloads import WORKLOADS, build, running

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing users or mounts needs root")
BUILD_ID = "1ed9e4" * 4


@contextmanager
def watching(*command, name):
    """The live screen on a process, once that runs the program of this name."""
    with running(*command) as process:
        comm = Path(f"/proc/{process.pid}/comm")
        wait_until(lambda: comm.read_text(encoding="utf-8").strip() == name, "the exec")
        with Terminal(*WITH_TRACEFS, TUI_TOP, "-p", process.pid, "-d", 0.2, size=WIDE) as terminal:
            terminal.wait_for("samples")
            yield terminal
            terminal.quit()


def build_ledger_in(folder):
    """With its source beside it, and addresses that are not its file offsets."""
    for name in ("ledger.c", "workload.h"):
        shutil.copy(WORKLOADS / name, folder)
    subprocess.run(["gcc", "-g", "-O2", "-no-pie", f"-Wl,--build-id=0x{BUILD_ID}", "ledger.c",
                    "-o", "ledger"], cwd=folder, check=True)
    return folder / "ledger"


@needs_uprobes
def test_a_probe_by_keys_with_ticked_and_typed_variables(tmp_path):
    program = shutil.copy(build("ledger.c"), tmp_path)
    with watching(program, 100, name="ledger") as terminal:
        open_function(terminal, "settle")
        terminal.wait(lambda screen: shares(row_with(screen, "the hot line"))[0] > 30, "heat")
        go_to(terminal, "a line with no code")
        terminal.press("p")
        terminal.wait_for_match(r"^ Line \d+ has no code")

        go_to(terminal, "the first line")
        terminal.wait_for("struct account *")
        terminal.press("v", "Enter")
        terminal.wait_for("balance long int")
        terminal.select("balance")
        terminal.press("Space", "p")
        terminal.wait_for_match(r"● .* the first line .* [1-9][\d,]* hits/s")
        terminal.wait_for("account->balance=4200 ×")
        terminal.select("cents")
        terminal.press("Space")
        terminal.wait_for("account->balance=4200 ×", "cents=125 ×")

        terminal.press("Escape", "P")
        terminal.type("who=account->owner.name:string\r")
        terminal.wait_for("cents=125 ×", 'who="Ada" ×')
        wait_until(lambda: len(uprobes(program)) == 1, "one probe in place of the earlier ones")
        terminal.press("p")
        terminal.wait_until_gone("●")
        wait_until(lambda: not uprobes(program), "the probe to go")

        terminal.press("P", "C-u")
        terminal.type("cnets\r")
        terminal.wait_for("cannot set a probe", "cnets")
    assert not uprobes(program)


@needs_uprobes
def test_many_sites_ask_first_in_a_process_without_samples(tmp_path):
    callers = "".join(f"void caller{i}(void) {{ note({i}); }}\n" for i in range(30))
    (tmp_path / "idle.c").write_text(
        "#include <unistd.h>\nvolatile int sink;\n"
        "static inline __attribute__((always_inline)) void note(int n)\n{\n\tsink = n;\n}\n"
        f"{callers}int main(void)\n{{\n\treturn pause() + 1;\n}}\n")
    subprocess.run(["gcc", "-g", "-O2", "idle.c", "-o", "idle"], cwd=tmp_path, check=True)
    with watching(tmp_path / "idle", name="idle") as terminal:
        open_function(terminal, "caller7")
        terminal.press("Enter")
        terminal.wait_for("sink = n")
        go_to(terminal, "sink = n")
        terminal.press("p")
        terminal.wait_for("Set 30 sites")
        terminal.press("n")
        terminal.wait_until_gone("Set 30 sites")
        assert not uprobes(tmp_path)
        terminal.press("p")
        terminal.wait_for("Set 30 sites")
        terminal.press("y")
        terminal.wait_for("0 hits/s")
        assert len(uprobes(tmp_path)) == 30

        open_function(terminal, "main")
        go_to(terminal, "pause")
        terminal.press("Enter")
        terminal.wait_for_match(r"^ \w*pause .* libc\.so\.6")
    assert not uprobes(tmp_path)


@needs_root
def test_the_source_comes_from_the_targets_mount_namespace(tmp_path):
    (built := tmp_path / "built").mkdir()
    build_ledger_in(built)
    shutil.move(built, tmp_path / "image")
    built.mkdir()
    script = f"mount --bind {tmp_path}/image {built} && exec {built}/ledger 100"
    with watching("unshare", "--mount", "sh", "-c", script, name="ledger") as terminal:
        open_function(terminal, "settle")
        terminal.wait_for("the hot line")
        terminal.press("e")
        terminal.wait_for("in the target's mount namespace")


@needs_root
@pytest.mark.parametrize("trick", ["mode", "symlink"])
def test_no_file_is_shown_that_the_owner_could_not_read(trick):
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        program, source = build_ledger_in(folder), folder / "ledger.c"
        source.chmod(0o600)
        if trick == "symlink":
            source.symlink_to(shutil.move(source, folder / "secret"))
        as_nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        with watching(*as_nobody, program, 100, name="ledger") as terminal:
            open_function(terminal, "settle")
            assert "the hot line" not in terminal.wait_for("cannot find the source file", "○")
            source.chmod(0o644)
            terminal.press("s")
            terminal.type(f"{folder}\r")
            terminal.wait_for("the hot line")


@contextmanager
def serving(files, gate):
    """A debuginfod with one file of each kind. A request for the source waits for the gate."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            _, _, build_id, kind, *_ = self.path.split("/")
            if build_id != BUILD_ID:
                self.send_error(404)
                return
            if kind == "source":
                gate.wait()
            body = files[kind]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            gate.set()
            server.shutdown()


def test_a_saved_profile_gets_code_and_source_from_debuginfod_and_keys_never_wait(tmp_path):
    (built := tmp_path / "built").mkdir()
    program, profile, gate = build_ledger_in(built), tmp_path / "ledger.pb.gz", threading.Event()
    run("record", "-o", profile, "--", program, 0.3)
    subprocess.run(["objcopy", "--only-keep-debug", program, built / "debug"], check=True)
    subprocess.run(["strip", program], check=True)
    served = {"executable": program.read_bytes(), "debuginfo": (built / "debug").read_bytes(),
              "source": (built / "ledger.c").read_bytes()}
    shutil.rmtree(built)

    with serving(served, gate) as url:
        def report(cache):
            return tui_top("report", profile, "--debuginfod-urls", url, size=WIDE,
                           env={"DEBUGINFOD_CACHE_PATH": tmp_path / cache})

        with report("stalled") as terminal:
            terminal.wait_for_selected("settle")
            terminal.press("a", "?")
            terminal.wait_for("Everywhere")
            terminal.quit()
        gate.set()
        with report("served") as terminal:
            terminal.wait_for_selected("settle")
            terminal.press("a")
            terminal.wait_for_match(r"\d% .*○ .* the hot line")
            terminal.press("A")
            terminal.wait_for_match(r"call\w* +audit")
            terminal.quit()
