"""record --every, --keep and --push."""

import base64
import gzip
import re
import signal
import socket
import subprocess
import time

import pytest

from support.ingest_server import STALL, ingest_server
from support.pprof import parse
from support.product import ROOMY_RINGS, SOURCE, TUI_TOP, Stacks, environment, run, wait_until
from support.reports import FORMAT_1, folded
from support.workloads import build, need, running

SECRET = "s3cret-t0ken"
DIRECT = {"no_proxy": "*"}


def total(content):
    return Stacks.parse(folded(content)).total()


def reported(result):
    return int(re.search(r"(?m)^tui-top: (\d+) samples, 0 lost", result.stderr)[1])


def test_every_event_is_in_exactly_one_period(tmp_path):
    pages = 3000
    run("record", "-e", "page-faults:u", "-c", 1, "--call-graph", "fp", *ROOMY_RINGS, "--every", 0.1,
        "-o", tmp_path / "%Y" / "%m" / "p.pb.gz", "--", build("paced_faults.c"), pages)
    files = list(tmp_path.glob("*/*/p*.pb.gz"))
    assert len(files) >= 3
    summed = Stacks.of_run(run("report", *files, "-o", "-", "--format", "folded"))
    assert summed.through("touch_pages").total() == pages

    profiles = [parse(gzip.decompress(file.read_bytes())) for file in files]
    spans = sorted((profile[9][0], profile[9][0] + sum(profile[10])) for profile in profiles)
    assert [end for _, end in spans[:-1]] == [start for start, _ in spans[1:]], "each begins where the last ended"
    assert abs(spans[-1][1] / 1e9 - time.time()) < 600


def test_keep_removes_only_the_oldest_of_its_own(tmp_path):
    (tmp_path / "p-0.folded").write_text("of an earlier run")
    with ingest_server() as server:
        run("record", "--every", 0.1, "--keep", 2, "-o", "p-%s.folded", "--push", server.url,
            "--", build("split.c"), 0.6, cwd=tmp_path, env=DIRECT)
    kept = sorted(tmp_path.glob("p-[1-9]*"), key=lambda path: path.stat().st_mtime_ns)
    assert len(server.requests) > 2 and (tmp_path / "p-0.folded").exists()
    assert sorted(path.read_text() for path in kept) == sorted(folded(r.body) for r in server.requests[-2:])


@pytest.mark.parametrize("args, words", [
    (("--keep", 2), "--every"), (("--label", "a=b"), "--push"), (("--every", 1, "-o", "-"), "folded"),
    (("--push", "localhost:4040"), "base URL"), (("--push", "file:///tmp"), "base URL"),
    (("--push", f"http://me:{SECRET}@127.0.0.1:9"), "TUI_TOP_PUSH_TOKEN"),
    (("--push", f"http://127.0.0.1:9/?token={SECRET}"), "TUI_TOP_PUSH_TOKEN"),
    (("--push", "http://127.0.0.1:9", "--label", "a=b,c=d"), "KEY=VALUE"),
    (("--push", "http://127.0.0.1:9", "--label", "a-b=c"), "KEY=VALUE"),
])
def test_wrong_usage_is_refused_before_anything_runs(args, words, tmp_path):
    message = run("record", *args, "--", "touch", "ran", cwd=tmp_path, status=2).stderr
    assert words in message and SECRET not in message
    assert not list(tmp_path.iterdir())


def test_the_request_is_that_of_pyroscopes_own_agent(tmp_path):
    """The names and headers are those that @pyroscope/nodejs 0.6.4 sent to this same server."""
    with ingest_server() as server:
        result = run("record", "--every", 0.2, "-F", 500, "--push", f"{server.url}/base/",
                     "--label", "service_name=shop", "--label", "zone=eu west&1",
                     "--", "sh", "-c", f"env; exec {build('split.c')} 0.5", cwd=tmp_path,
                     env=DIRECT | {"TUI_TOP_PUSH_TOKEN": SECRET, "TUI_TOP_PUSH_TENANT": "team"})
    assert SECRET not in result.stdout + result.stderr
    assert not list(tmp_path.iterdir()), "an agent writes no files unasked"
    first = server.requests[0]
    assert first.path == "/base/ingest"
    assert first.query == {"format": "pprof", "name": f"shop{{host={socket.gethostname()},zone=eu west&1}}",
                           "spyName": "tui-top", "sampleRate": "500",
                           "from": first.query["from"], "until": server.requests[1].query["from"]}
    assert abs(int(first.query["from"]) - time.time()) < 600
    assert [first.headers[name] for name in ("Authorization", "X-Scope-OrgID", "Content-Type")] == [
        f"Bearer {SECRET}", "team", "application/octet-stream"]
    assert sum(total(request.body) for request in server.requests) == reported(result) > 100
    assert any(b"three_quarters" in gzip.decompress(request.body) for request in server.requests)


def push_file(server, *args, **options):
    return run("report", FORMAT_1, "--push", server.url, *args, **({"env": DIRECT} | options))


def test_credentials_come_from_a_file_and_reach_no_message(tmp_path):
    file = tmp_path / "credentials"
    file.write_bytes(f"\ufeff# ours\r\nTUI_TOP_PUSH_USER = me\r\nexport TUI_TOP_PUSH_PASSWORD='{SECRET}'\r\n".encode())
    basic = base64.b64encode(f"me:{SECRET}".encode()).decode()
    with ingest_server(lambda _: 401) as server:
        message = push_file(server, "--push-credentials", file, status=1).stderr
        assert [request.headers["Authorization"] for request in server.requests] == [f"Basic {basic}"]
        assert server.requests[0].query["from"] == "1700000000"
        assert "401" in message and "dropped: 1, with 105 samples" in message
        file.write_text(SECRET)
        message += push_file(server, "--push-credentials", file, status=1).stderr
        message += push_file(server, "--push-credentials", SECRET, status=1).stderr
    assert "line 1" in message and SECRET not in message and basic not in message


def test_a_redirect_is_not_followed():
    with ingest_server(lambda _: 307) as server:
        assert "307" in push_file(server, status=1).stderr
    assert len(server.requests) == 1


def test_what_a_failing_server_missed_is_sent_again_in_order(tmp_path):
    with ingest_server(lambda number: (503, 429)[number] if number < 2 else 200) as server:
        result = run("record", "--every", 0.2, "--push", server.url, "--", build("split.c"), 0.6,
                     cwd=tmp_path, env=DIRECT)
    taken = [request for request in server.requests if request.status == 200]
    assert server.requests[0].body == server.requests[1].body == taken[0].body
    assert sum(total(request.body) for request in taken) == reported(result)
    assert "503" in result.stderr and "takes profiles again" in result.stderr and "dropped: 0" in result.stderr


def test_a_stalled_server_holds_up_nothing_and_the_queue_is_bounded(tmp_path):
    log = tmp_path / "log"
    with ingest_server(lambda _: STALL) as server, open(log, "w", encoding="utf-8") as stderr, \
            running(TUI_TOP, "record", "--every", 0.01, "-o", "p.folded", "--push", server.url, "--", "sleep", 100,
                    cwd=tmp_path, env=environment(**DIRECT), stderr=stderr) as recorder:
        wait_until(lambda: "too many are waiting" in log.read_text(), "a drop")
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait(60) == 0
    periods = len(list(tmp_path.glob("p*.folded")))
    assert periods > 60 and f"profiles pushed: 0; dropped: {periods}," in log.read_text()


def test_an_absent_server_is_reported():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        message = run("report", FORMAT_1, "--push", url, env=DIRECT, status=1).stderr
    assert message.count(f"cannot push to {url}") == 1 and "dropped: 1" in message


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "tui-top.service"
    unit.write_text((SOURCE / "doc" / "tui-top.service.in").read_text().replace("@bindir@", str(TUI_TOP.parent)))
    result = subprocess.run([need("systemd-analyze"), "verify", "--man=no", unit],
                            capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
