"""What the screen asks of a snapshot, with a million distinct stacks."""

import statistics
import subprocess
from collections import defaultdict

from bench.measure import show
from support.product import PLAIN_BUILD

KEY_BUDGET_MS = 30


def main() -> None:
    subprocess.run(["make", "-s", "-C", PLAIN_BUILD, "million_stacks"], check=True)
    for shape in ("bushy", "tangled"):
        times = defaultdict(list)
        for _ in range(3):
            output = subprocess.check_output([PLAIN_BUILD / "million_stacks", shape, "1000000"], text=True)
            for milliseconds, operation in (line.split(" ", 1) for line in output.splitlines()):
                times[operation].append(float(milliseconds))
        for operation, runs in times.items():
            median, on_key = statistics.median(runs), not operation.startswith("(engine)")
            show(f"{shape}: {operation}", f"{median:.1f} ms", "", f"under {KEY_BUDGET_MS} ms" * on_key,
                 median < KEY_BUDGET_MS if on_key else None)
