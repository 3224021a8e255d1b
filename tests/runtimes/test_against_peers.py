"""Holds each runtime's frames against another profiler's account of the same run."""

import json
import signal
import subprocess
from collections import Counter

from support.objects import tool
from support.product import Stacks, record
from support.runtimes import FOREVER, PROGRAMS, Recording, fetched, of_program, started
from support.workloads import running


def require_like_peer(stacks, theirs, name=lambda frame: frame):
    """The top ten functions of either are within 5 points, beyond what chance explains in so few samples."""
    ours = Counter()
    for stack, count in stacks.items():
        ours[name(stack[-1])] += count
    assert min(ours.total(), theirs.total()) >= 100, (ours, theirs)
    for function, _ in ours.most_common(10) + theirs.most_common(10):
        our_share, their_share = ours[function] / ours.total(), theirs[function] / theirs.total()
        deviation = (our_share * (1 - our_share) * (1 / ours.total() + 1 / theirs.total())) ** 0.5
        print(f"{our_share:6.1%} {their_share:6.1%} {function}")
        assert abs(our_share - their_share) <= 0.05 + 3 * deviation, (ours.most_common(10), theirs.most_common(10))


def test_the_top_functions_are_those_of_py_spy(python, tmp_path):
    with started(*python, "library", FOREVER) as process:
        command = (fetched("py-spy", "py-spy"), "record", "--rate", 300, "--format", "raw", "--output",
                   tmp_path / "spy", "--pid", process.pid)
        with running(*command, stdout=subprocess.PIPE) as spy:
            assert b"Sampling" in spy.stdout.readline()
            stacks = Recording(process.pid, 2).stacks
            spy.send_signal(signal.SIGINT)
            spy.communicate()
    theirs = Counter()
    for stack, count in Stacks.parse((tmp_path / "spy").read_text()).items():
        theirs[stack[-1].partition(" (")[0]] += count
    # It counts waits for a CPU too, and those begin at system calls.
    del theirs["main"], theirs["library"]
    computing = of_program(stacks).where(lambda stack: stack[-1] not in ("main", "library"))
    require_like_peer(computing, theirs, name=lambda frame: frame.rpartition(".")[2])


def test_the_top_methods_are_those_of_flight_recorder(java, jdk, tmp_path):
    flight = tmp_path / "flight.jfr"
    options = f"settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=1ms,filename={flight}"
    # Without these, its shares of inlined loops are 13 points from the program's known ones on JDK 21.
    exact = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
    stacks = record("--", *java, *exact, f"-XX:StartFlightRecording={options}", "demo.Shares", "busy", 4)
    printed = tool(jdk / "bin" / "jfr", "print", "--json", "--stack-depth", 4, "--events", "ExecutionSample", flight)
    theirs = Counter()
    for event in json.loads(printed)["recording"]["events"]:
        methods = [frame["method"] for frame in event["values"]["stackTrace"]["frames"]]
        names = [f"{method['type']['name'].replace('/', '.')}.{method['name']}" for method in methods]
        theirs[names[0]] += "demo.Shares.repeatBusy" in names
    require_like_peer(of_program(stacks).through("demo.Shares.repeatBusy"), theirs)


def test_the_top_functions_are_those_of_node_s_own_profiler(node, tmp_path):
    """V8's profiler gives an inlined function's own time to the one that it is inlined in."""
    stacks = record("--no-inline", "--", node, "--cpu-prof", "--cpu-prof-name=own", PROGRAMS / "shares.js",
                    "busy", 2, cwd=tmp_path)
    own = json.loads((tmp_path / "own").read_text())
    nodes = {entry["id"]: entry for entry in own["nodes"]}
    ticks, theirs = Counter(own["samples"]), Counter()
    # It samples by the wall clock, so waits count too. They begin at system calls, which are left out.
    pending = [entry for entry in nodes.values() if entry["callFrame"]["functionName"] == "main"]
    for entry in pending:
        theirs[entry["callFrame"]["functionName"]] += ticks[entry["id"]]
        pending += [nodes[child] for child in entry.get("children", ())]
    del theirs["cpuUsage"]
    require_like_peer(of_program(stacks).through("main"), theirs)
