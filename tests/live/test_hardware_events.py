"""What is asked of a PMU, on a made-up one: see workloads/faults/mock_pmu.c. tests/arm has a kernel's own."""

import os
import re
from collections import namedtuple

import pytest

from support.probes import WITH_TRACEFS
from support.product import run
from support.workloads import build, preloading

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
HARDWARE, CORE, ATOM = 0, 4, 10
TERMS = {"format/event": "config:0-7,32-35", "format/umask": "config:8-15", "format/ldlat": "config1:0-15"}
PLAIN = {"cpu": {"type": CORE, "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3", "events/mem-loads.unit": "x",
                 "events/open-ended": "event=0x11,umask=?"} | TERMS}
HYBRID = {"cpu_core": {"type": CORE, "cpus": "0", "events/slots": "event=0x4"} | TERMS,
          "cpu_atom": {"type": ATOM, "cpus": "1-1023", "events/slots": "event=0x5"} | TERMS}

Opened = namedtuple("Opened", "type config config1 cpu in_group precision excludes_guest")


@pytest.fixture
def on_pmu(tmp_path):
    """Runs tui-top where sysfs shows these PMUs. The result has the events that it `opened`, in order."""
    def run_there(*args, kind="intel", pmus=PLAIN, status=0):
        for pmu, files in pmus.items():
            for name, content in files.items():
                path = tmp_path / "devices" / pmu / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f"{content}\n")
        log = tmp_path / "log"
        log.write_text("")
        variables = preloading("mock_pmu.c") | {"MOCK_PMU": kind, "MOCK_PMU_LOG": log}
        result = run(*args, status=status, prefix=(
            "unshare", "--mount", "sh", "-c", 'mount --bind "$0" /sys/bus/event_source/devices && exec env "$@"',
            tmp_path / "devices", *(f"{name}={value}" for name, value in variables.items())))
        result.opened = [Opened(*map(int, line.split())) for line in log.read_text().splitlines()]
        return result
    return run_there


def sampling(*events):
    return ("--stdio", "--no-inline", *(word for event in events for word in ("-e", event)),
            "--", build("split.c"), 0.05)


def test_the_default_is_cycles_and_counts_virtual_machines(on_pmu):
    result = on_pmu(*sampling())
    assert re.match(r"# [1-9]\d* samples of cycles,", result.stdout)
    assert (result.opened[-1][:2], result.opened[-1].excludes_guest) == ((HARDWARE, 0), 0)


@pytest.mark.parametrize("kind, event, precision, excludes_guest, note", [
    ("intel", "cycles:P", 3, 0, None),
    ("intel", "cycles:H", 0, 1, None),
    ("amd", "cycles:p", 1, 0, None),
    ("amd", "cycles:P", 2, 0, None),
    ("amd", "cycles:ppp", 2, 0, "sampling cycles:ppp with precision 2, not 3: its PMU offers no more"),
    ("amd", "cycles:up", 0, 0, "its PMU is precise only when nothing is left out"),
    ("apple", "cycles", 0, 1, "this PMU cannot count cycles inside virtual machines"),
])
def test_only_what_a_pmu_refuses_is_given_up(on_pmu, kind, event, precision, excludes_guest, note):
    result = on_pmu(*sampling(event), kind=kind)
    assert result.opened[-1][-2:] == (precision, excludes_guest)
    assert note in result.stderr if note else "PMU" not in result.stderr


@pytest.mark.parametrize("event, status, cause", [
    ("bus-cycles", 1, "this processor does not have that event"),
    ("cache-misses", 1, "its PMU can count it, but not take samples"),
    ("{cycles,branch-misses}", 1, "the group needs more counters than the PMU has"),
    ("cpu/umask=0x100/", 2, "0x100 is too large for umask"),
    ("cpu/evnt=1/", 2, "Its terms are: event ldlat umask"),
    ("cpu/open-ended/", 2, "it needs a value for umask"),
    ("cpu/event=1", 2, "lacks its closing slash"),
    ("gpu/event=1/", 2, "this machine has no PMU named 'gpu'"),
    ("{cycles", 2, "is not a group of events"),
])
def test_a_refusal_names_its_cause(on_pmu, event, status, cause):
    assert cause in on_pmu(*sampling(event), status=status).stderr


@pytest.mark.parametrize("event, name, config, config1", [
    ("cpu/event=0x1c0,umask=2/u", "cpu/event=0x1c0,umask=2/u", 0x1_0000_02c0, 0),
    ("mem-loads:u", "mem-loads:u", 0x1cd, 3),
    ("cpu/ldlat=30,mem-loads,name=slow,period=1000000/", "slow", 0x1cd, 30),
])
def test_terms_and_the_names_in_sysfs_give_the_configuration(on_pmu, event, name, config, config1):
    result = on_pmu(*sampling(event))
    assert f" samples of {name}, " in result.stdout and result.opened[-1][:3] == (CORE, config, config1)


def test_a_group_is_opened_as_one(on_pmu):
    result = on_pmu(*sampling("{cycles,instructions}:u,branches"))
    assert re.findall(r"^# [1-9]\d* samples of (.*?),", result.stdout, re.MULTILINE) == [
        "cycles:u", "instructions:u", "branches"]
    assert [(event.config, event.in_group) for event in result.opened[-3:]] == [(0, 0), (1, 1), (4, 0)]


@pytest.mark.parametrize("leader", ["cpu-clock", "sched:sched_process_exit"])
def test_every_member_of_a_group_takes_its_samples(leader):
    text = run("--stdio", "--call-graph", "none", "-e", f"{{{leader},task-clock,page-faults/period=1/}}",
               "--", build("page_toucher.c"), 1000, prefix=WITH_TRACEFS).stdout
    assert 1000 <= int(re.search(r"# (\d+) samples of page-faults", text)[1]) < 1200


def test_each_kind_of_core_gets_its_own_form_of_one_event(on_pmu):
    result = on_pmu(*sampling("cycles", "slots"), pmus=HYBRID)
    assert len(re.findall(r"^# \d+ samples of", result.stdout, re.MULTILINE)) == 2
    assert {(event.cpu, event.type, event.config) for event in result.opened if event.cpu < 2} == {
        (0, HARDWARE, CORE << 32), (1, HARDWARE, ATOM << 32), (0, CORE, 4), (1, ATOM, 5)}


def listed(result):
    return dict(line.split() for line in result.stdout.splitlines())


def test_list_has_what_can_be_sampled_and_nothing_else(on_pmu):
    events = listed(on_pmu("list"))
    assert {"cycles": "hardware", "LLC-load-misses": "cache", "page-faults": "software", "off-cpu": "waiting",
            "cpu/mem-loads/": "pmu", "cpu/event=N,ldlat=N,umask=N/": "terms"}.items() <= events.items()
    assert not {"bus-cycles", "cache-misses", "cpu/mem-loads.unit/"} & set(events)
    assert set(listed(on_pmu("list", "hw")).values()) == {"hardware"}
    assert list(listed(on_pmu("list", "MEM-"))) == ["cpu/mem-loads/"]


def test_list_finds_tracepoints_by_a_glob_and_fails_if_nothing_matches():
    assert listed(run("list", "sched:*_switch", prefix=WITH_TRACEFS))["sched:sched_switch"] == "tracepoint"
    result = run("list", "no-such-event", status=1)
    assert not result.stdout and 'matches "no-such-event"' in result.stderr
