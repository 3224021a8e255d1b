"""Downloads, from elfutils' own server and from ones that misbehave, all on loopback."""

import http.server
import os
import signal
import socket
import subprocess
import threading
import urllib.parse
import urllib.request
from contextlib import contextmanager

import pytest

from support.objects import (DWARF_CHAIN, FAST, build_id, debug_file_of, other_build, place, profile,
                             require_unnamed, stripped, tool)
from support.product import TUI_TOP, Stacks, environment, record, run, wait_until
from support.terminal import tui_top
from support.workloads import WORKLOADS, build, need, running, stalling_dwarf


def client(folder, url):
    return {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": folder / "cache", "no_proxy": "127.0.0.1"}


def cached_files(folder, program):
    """Newer libraries also keep the server's headers."""
    return [file for file in (folder / "cache").glob(f"{build_id(program)}/*") if not file.name.startswith("hdr-")]


@contextmanager
def refusing_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def real_server(folder, *served):
    with refusing_port() as port:
        url = f"http://127.0.0.1:{port}"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def has_scanned():
        try:
            with direct.open(f"{url}/metrics") as reply:
                return f'scanned_files_total{{source="file"}} {len(served)}\n' in reply.read().decode()
        except OSError:
            return False

    with running(need("debuginfod"), "-F", "-p", port, "-d", folder / "index.sqlite", "-c1", "-C2", *served,
                 env=environment(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        wait_until(has_scanned, "the server's index")
        yield url


class MockServer(http.server.ThreadingHTTPServer):
    """Serves `files` by build ID or source name. While `hangs` is "at once" or "halfway", replies stop there."""

    def __init__(self, files, hangs=None):
        super().__init__(("127.0.0.1", 0), MockReply)
        self.files, self.hangs, self.asked = files, hangs, []
        self.released = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that cancels hangs up."""


class MockReply(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server, hangs = self.server, self.server.hangs
        parts = urllib.parse.unquote(self.path).split("/")
        wanted = parts[-1] if parts[3] == "source" else parts[2]
        server.asked.append(wanted)
        if hangs == "at once":
            server.released.wait()
        if wanted not in server.files:
            self.send_error(404)
            return
        body = server.files[wanted].read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[:len(body) // 2])
        if hangs == "halfway":
            server.released.wait()
        self.wfile.write(body[len(body) // 2:])

    def log_message(self, *_):
        pass


@pytest.fixture(name="program")
def stripped_program(tmp_path):
    return stripped(build("named.c"), tmp_path / "named")


def right_files():
    return {build_id(build("named.c")): build("named.c")}


def test_record_waits_for_the_real_server_and_the_cache_serves_the_next_run(tmp_path, program):
    with real_server(tmp_path, debug_file_of(build("named.c"), tmp_path / "served" / "named.debug")) as url:
        profile(program, env=client(tmp_path, url)).require_chain(*DWARF_CHAIN)
    assert [file.name for file in cached_files(tmp_path, program)] == ["debuginfo"]
    profile(program, env=client(tmp_path, url)).require_chain(*DWARF_CHAIN)


def test_the_real_server_supplies_a_dwz_supplement(tmp_path):
    whole = place(build("named.c"), tmp_path / "served" / "named")
    supplement = tmp_path / "served" / "common.debug"
    tool("dwz", "-m", supplement, "-M", "/nonexistent/common.debug", whole, place(other_build(), tmp_path / "other"))
    program = stripped(whole, tmp_path / "named")
    with real_server(tmp_path, whole, supplement) as url:
        profile(program, env=client(tmp_path, url)).require_chain(*DWARF_CHAIN)


def test_probe_waits_for_the_debug_file_and_the_source(tmp_path):
    whole = build("named.c", f"-fdebug-prefix-map={WORKLOADS}=/nonexistent")
    program = stripped(whole, tmp_path / "named")
    with MockServer({build_id(whole): whole, "named.c": WORKLOADS / "named.c"}) as server:
        listing = run("probe", "-x", program, "-L", "caller", env=client(tmp_path, server.url)).stdout
    assert "inlined_step();" in listing


def test_a_cache_that_cannot_be_made_is_not_blamed_on_the_server(tmp_path, program):
    with MockServer(right_files()) as server:
        assert "cannot make its cache" in record_with_notes(program, client(tmp_path / "absent", server.url))


def test_report_fetches_a_program_that_is_gone(tmp_path):
    program = place(build("named.c"), tmp_path / "named")
    tool("perf", "record", "-qN", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-F", 2000,
         "-o", tmp_path / "perf.data", program, 0.15)
    program.unlink()
    with MockServer(right_files()) as server:
        first, second = (Stacks.parse(run("report", tmp_path / "perf.data", "--format", "folded", "-o", "-",
                                          env=client(tmp_path, server.url)).stdout) for _ in range(2))
    assert first.share(lambda stack: stack[-1] == "hot_loop") > 0.9, first.show()
    second.require_chain(*DWARF_CHAIN)


def test_only_objects_with_samples_and_no_debug_data_are_asked_for(tmp_path, program):
    with MockServer(right_files()) as server:
        profile(program, "--debuginfod-urls", server.url, env=client(tmp_path, "")).require_chain(*DWARF_CHAIN)
        assert server.asked[0] == build_id(program)
        profile(other_build(), env=client(tmp_path, server.url))
        assert build_id(other_build()) not in server.asked


def test_nothing_is_asked_when_it_is_turned_off(tmp_path, program):
    with MockServer(right_files()) as server:
        require_unnamed(profile(program, "--no-debuginfod", env=client(tmp_path, server.url)))
        require_unnamed(profile(program, env=client(tmp_path, "")))
        assert not server.asked and not (tmp_path / "cache").exists()


def record_with_notes(program, env):
    result = run("record", "--format", "folded", "-o", "-", *FAST, "--", program, 0.1, env=env)
    require_unnamed(Stacks.parse(result.stdout))
    return result.stderr


def test_a_server_that_refuses(tmp_path, program):
    with refusing_port() as port:
        notes = record_with_notes(program, client(tmp_path, f"http://127.0.0.1:{port}"))
    assert notes.count("cannot download") == 1 and "refused" in notes
    assert not cached_files(tmp_path, program)


@pytest.mark.parametrize("is_elf", [True, False])
def test_a_server_that_sends_the_wrong_file(tmp_path, program, is_elf):
    wrong = other_build() if is_elf else tmp_path / "page.html"
    if not is_elf:
        wrong.write_text("<html>Please log in</html>", encoding="ascii")
    with MockServer({build_id(program): wrong}) as server:
        assert "not of this build" in record_with_notes(program, client(tmp_path, server.url))
        assert not cached_files(tmp_path, program)
        server.files = right_files()
        profile(program, env=client(tmp_path, server.url)).require_chain(*DWARF_CHAIN)


def test_a_server_that_never_answers_is_waited_for_once(tmp_path, program):
    second = stripped(other_build(), tmp_path / "second")
    with MockServer({}, hangs="at once") as server:
        env = client(tmp_path, server.url) | {"DEBUGINFOD_TIMEOUT": 1, "DEBUGINFOD_RETRY_LIMIT": 0}
        record(*FAST, "--", "sh", "-c", f"{program} 0.05; {second} 0.05", env=env)
        assert len(server.asked) == 1


@pytest.mark.parametrize("hangs", ["at once", "halfway"])
def test_ctrl_c_skips_the_download_and_keeps_the_profile(tmp_path, program, hangs):
    log, output = tmp_path / "stderr", tmp_path / "out.folded"
    with MockServer(right_files(), hangs) as server, open(log, "wb") as stderr:
        with running(TUI_TOP, "record", "-o", output, *FAST, "--", program, 0.1, stderr=stderr,
                     env=environment(**client(tmp_path, server.url))) as process:
            wait_until(lambda: server.asked and "ownloading" in log.read_text(encoding="utf-8"), "progress")
            os.kill(process.pid, signal.SIGINT)
            assert process.wait(30) == 0
        require_unnamed(Stacks.parse(output.read_text(encoding="utf-8")))
        assert not cached_files(tmp_path, program)


def test_the_screen_moves_during_a_download_that_is_cancelled_and_retried(tmp_path, program):
    with MockServer(right_files(), hangs="halfway") as server:
        with tui_top("-e", "cpu-clock:u", "-d", 0.2, "--", program, 60, env=client(tmp_path, server.url)) as screen:
            header = screen.wait_for("Downloading debug data for named", "[named+0x").splitlines()[0]
            screen.wait(lambda text: text.splitlines()[0] != header, "the numbers to move")
            screen.press("D")
            screen.wait_for("cancelled")
            wait_until(lambda: not cached_files(tmp_path, program), "an empty cache")
            server.hangs = None
            screen.press("D")
            screen.wait_for("hot_loop")
            screen.press("I")
            assert "[named+0x" not in screen.wait_for("hot_loop", "inlined_step")
            screen.quit()


@pytest.mark.parametrize("is_reading_dwarf", [False, True])
def test_q_does_not_wait_for_the_server(is_reading_dwarf, tmp_path, program):
    with MockServer(right_files(), hangs="at once") as server:
        env = client(tmp_path, server.url) | {"DEBUGINFOD_TIMEOUT": 3600}
        env |= stalling_dwarf() if is_reading_dwarf else {}
        with tui_top("-e", "cpu-clock:u", "--", program, 60, env=env) as screen:
            wait_until(lambda: server.asked, "the request")
            screen.quit()
        assert not cached_files(tmp_path, program)
