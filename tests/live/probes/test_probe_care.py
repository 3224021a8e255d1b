"""A probe is armed only while tui-top looks after it, and only in the build that it was made for."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from support.probes import HIT, WITH_TRACEFS, hits, is_armed, needs_uprobes, requesting, tracing
from support.product import run, wait_until
from support.workloads import build, running

pytestmark = needs_uprobes


def wait_to_hear(tracer, text):
    while text not in tracer.said:
        tracer.said += (line := tracer.stderr.readline())
        assert line, tracer.said


def finish(tracer):
    tracer.send_signal(signal.SIGINT)
    output, said = tracer.stdout.read(), tracer.said + tracer.stderr.read()
    assert tracer.wait() == 0, said
    return output, said


def test_ctrl_z_takes_the_probe_out_and_fg_puts_it_back(tmp_path):
    with requesting(tmp_path, "steady") as workload, \
            tracing("--summary", "--trace", "submit", "-p", workload.pid, process_group=0) as tracer:
        for _ in range(2):
            wait_until(lambda: is_armed(workload, "submit"), "the probe")
            tracer.send_signal(signal.SIGTSTP)
            assert os.WIFSTOPPED(os.waitpid(tracer.pid, os.WUNTRACED)[1])
            assert not is_armed(workload, "submit")
            tracer.send_signal(signal.SIGCONT)
        assert "the probes were off while tui-top was suspended" in finish(tracer)[1]


@pytest.mark.parametrize("ending", ["duration", "SIGINT", "SIGTERM"])
def test_a_full_pipe_holds_nothing_up_and_what_was_dropped_is_counted(ending, tmp_path):
    options = ["--duration", 2] if ending == "duration" else []
    with requesting(tmp_path, "hot") as workload, \
            tracing(*options, "--trace", "submit $vars", "-p", workload.pid, pipesize=4096) as tracer:
        workload.wait_for_calls(1000)
        if not options:
            tracer.send_signal(signal.Signals[ending])
        assert tracer.wait(60) == 0
        assert not is_armed(workload, "submit")
        output, said = tracer.communicate()
    dropped = int(re.search(r"(\d+) hits were dropped", said)[1])
    printed, lost = map(int, re.search(r"(\d+) hits?, (\d+) lost", said).groups())
    assert printed == len(hits(output)) and lost >= dropped > 0


@pytest.mark.parametrize("probe", ["submit", "submit%call", "submit len if len == 7"])
def test_past_its_rate_a_probe_is_armed_for_a_part_of_each_second(probe, tmp_path):
    with requesting(tmp_path, "hot") as workload, \
            tracing("--summary", "--max-rate", 300, "--trace", probe, "-p", workload.pid) as tracer:
        wait_to_hear(tracer, "its figures are sampled")
        wait_until(lambda: not is_armed(workload, "submit"), "the probe to rest")
        workload.wait_for_calls(1_000_000)
        summary, said = finish(tracer)
    assert said.count("fires over 300 times a second") == 1
    assert re.search(r"^sampled: armed for \d+\.\d% of the time$", summary, re.MULTILINE)
    assert int(re.match(r"# \w+: (\d+) hits", summary)[1]) < 100_000


def test_a_probe_that_has_rested_is_armed_again(tmp_path):
    with requesting(tmp_path, "hot") as workload, \
            tracing("--max-rate", 100, "--trace", "submit", "-p", workload.pid) as tracer:
        seconds = [float(HIT.match(tracer.stdout.readline())[1]) for _ in range(201)]
        finish(tracer)
    assert seconds[-1] - seconds[0] >= 1


def test_without_a_rate_it_warns_once_though_the_condition_rejects_every_hit(tmp_path):
    with requesting(tmp_path, "hot") as workload, \
            tracing("--trace", "handle if req->len == 7", "-p", workload.pid) as tracer:
        wait_to_hear(tracer, "is slowing its target")
        workload.wait_for_calls(20_000)
        assert is_armed(workload, "handle")
        output, said = finish(tracer)
    assert output == "" and said.count("is slowing its target") == 1


BURST = 100_000  # calls of submit. One in a thousand has len=5000, and the rest 100


@pytest.mark.parametrize("probe, passed", [
    ("submit", BURST), ("submit if len > 100", BURST // 1000), ("submit if len >= 5000 && mode == 1", BURST // 1000),
    ("submit if len != 100", BURST // 1000), ("submit if len > -1 && len > 100", BURST // 1000),
    ("submit if len < 100 || len == 5000", BURST // 1000), ("handle if req->len == 5000", BURST // 1000),
    ("submit if len < 5000 && len != 100", 0), ("handle if req->len <= 5000 && req->len > 100", BURST // 1000)])
def test_a_hot_probe_stays_exact_behind_its_gate(probe, passed):
    result = run("probe", "--summary", "--trace", probe, "--", build("probe_paths.c"), "burst", BURST,
                 prefix=WITH_TRACEFS)
    assert "is slowing its target" in result.stderr and f" {passed} hits, 0 lost" in result.stderr
    assert re.match(rf"# \w+: {passed} hits", result.stdout)


def test_a_gate_counts_while_tui_top_reads_nothing(tmp_path):
    """Records of so many hits would not fit in the ring."""
    with requesting(tmp_path, "hot") as workload, \
            tracing("--summary", "--trace", "submit", "-p", workload.pid) as tracer:
        wait_to_hear(tracer, "is slowing its target")
        tracer.send_signal(signal.SIGSTOP)
        workload.wait_for_calls(2 * BURST)
        tracer.send_signal(signal.SIGCONT)
        output, said = finish(tracer)
    assert int(re.match(r"# submit: (\d+) hits", output)[1]) > 2 * BURST, said


def test_a_program_that_is_built_again_is_probed_again(tmp_path):
    program = tmp_path / "probe_paths"
    shutil.copy(build("probe_paths.c"), program)
    script = 'while read -r _; do "$0" slow; echo ran; done'
    with running("sh", "-c", script, program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as shell, \
            tracing("-x", program, "--trace", "handle:4 req->len", "-p", shell.pid) as tracer:
        for flags in (["-O0"], None):
            shell.stdin.write(b"\n")
            assert shell.stdout.readline() == b"ran\n"
            if flags:
                shutil.copyfile(build("probe_paths.c", *flags), program)
                wait_to_hear(tracer, "was resolved again")
        output, said = finish(tracer)
    assert "was overwritten" in said
    assert hits(output) == ["handle_L4 req->len=77", "handle_L4 req->len=78"] * 2
