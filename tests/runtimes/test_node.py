"""JavaScript's frames, in Node programs that were started with no flag."""

import pytest

from support.product import record, wait_until
from support.runtimes import (FOREVER, PROGRAMS, Recording, in_order, is_complete, marked, of_program, only_child,
                              recorded, require_share, started)
from support.waiting import per_task, states_of

SCRIPT = PROGRAMS / "shares.js"
UNKNOWN = "[unknown JavaScript]"


def test_optimised_and_inlined_functions_and_their_lines(node):
    recording = recorded(node, SCRIPT, "busy", FOREVER, seconds=0.8)
    stacks = of_program(recording.stacks).through("busy")
    require_share(stacks.through("heavy"), in_order("", "Module._compile", "main", "busy", "heavy"), 0.99)
    assert stacks.through("heavy").total() > stacks.through("light").total() > 0.1 * stacks.total(), stacks.show()
    assert recording.stacks.through("heavy_[i]") or recording.stacks.through("mix_[i]"), recording.stacks.show()
    assert marked("shares.js") in recording.report("--sort", "srcline", "--percent-limit", 10).decode()


@pytest.mark.parametrize("tier", ["--jitless", "--max-optimized-bytecode-size=0", "--opt"])
def test_short_lived_closures(node, tier):
    stacks = of_program(recorded(node, tier, SCRIPT, "closures", FOREVER).stacks)
    require_share(stacks, lambda stack: stack[-1] != UNKNOWN, 0.95)
    require_share(stacks, lambda stack: stack[-1] == "shortLived", 0.5)


def test_through_builtins_in_a_container(node):
    with started("unshare", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc",
                 node, SCRIPT, "builtins", FOREVER) as process:
        stacks = of_program(Recording(only_child(process.pid), 1).stacks)
    require_share(stacks, lambda stack: is_complete(stack) and stack[-1] != UNKNOWN, 0.95)
    require_share(stacks.through("compare"), in_order("main", "builtins", "compare"), 0.95)


@pytest.mark.parametrize("work", ["churn", "reload"])
def test_a_function_never_gets_the_name_of_one_that_was_collected(node, work):
    stacks = of_program(record("-F", 1999, "--", node, "--expose-gc", "--no-compilation-cache", SCRIPT, work, 2))
    for marker, parity in (("even", 0), ("odd", 1)):
        def is_right(stack, parity=parity):
            return all(int(frame[5:]) % 2 == parity for frame in stack if frame.startswith("made_"))

        require_share(stacks.through(marker), is_right, 1)


def test_a_thread_that_was_asleep_before_the_run(node):
    with started(node, SCRIPT, "nap", FOREVER) as process:
        wait_until(lambda: set(states_of(process.pid)) == {"S"}, "it to sleep")
        stacks = record("-e", "off-cpu", "--duration", 0.3, "-p", process.pid, prefix=per_task())
    require_share(of_program(stacks).through("nap"), in_order("", "Module._compile", "main", "nap"), 1)
