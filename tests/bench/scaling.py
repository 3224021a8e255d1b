"""Whether one core keeps up with a large box, and how the cost grows with samples and stacks."""

import tempfile
from dataclasses import astuple, replace
from pathlib import Path

from bench.measure import TUI_TOP, Cost, alternate, cost_of, show
from bench.synthetic_records import Shape, write

ROUNDS = 3


def costs_of(*shapes: Shape) -> list[Cost]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.data") for number in range(len(shapes))]
        for path, shape in zip(paths, shapes):
            with path.open("wb") as output:
                write(output, shape)
        reports = [lambda path=path: astuple(cost_of([TUI_TOP, "report", "--stdio", path])) for path in paths]
        return [Cost(*medians) for medians in alternate(ROUNDS, *reports)]


def show_growth(what: str, small: Cost, large: Cost) -> None:
    growth = large.cpu_seconds / small.cpu_seconds
    show(f"CPU for ten times the {what}", f"{small.cpu_seconds:.2f}, {large.cpu_seconds:.2f} s", "",
         f"{growth:.1f} times, goal 12", growth <= 12)


def main() -> None:
    box = Shape()
    [cost] = costs_of(box)
    share = cost.cpu_seconds / box.seconds
    show(f"replay of {box.cpus} CPUs, {box.threads} threads", f"{share:.1%} of a core", "",
         f"{cost.peak_mib:.0f} MiB; goal 1 core", share < 1)

    few = Shape(samples=50_000, stacks=1000, cpus=8, threads=20)
    small, large = costs_of(few, replace(few, samples=500_000))
    show_growth("samples", small, large)
    show("peak memory for ten times the samples", f"{small.peak_mib:.0f}, {large.peak_mib:.0f} MiB", "",
         "goal flat", large.peak_mib <= 1.25 * small.peak_mib)

    distinct = replace(few, stacks=few.samples)
    show_growth("stacks", *costs_of(distinct, replace(distinct, samples=500_000, stacks=500_000)))
