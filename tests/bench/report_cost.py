"""What it costs to report on one perf.data of about 20,000 samples, beside perf report."""

import subprocess
import tempfile
from dataclasses import astuple
from pathlib import Path

from bench.measure import TUI_TOP, alternate, cost_of, show_ratio, workload
from support.product import environment

ROUNDS = 5


def compare(title: str, recording: Path, inlining: str, cpu_goal: int | None) -> None:
    home = recording.parent  # holds perf's build-ID cache
    ours, theirs = alternate(
        ROUNDS,
        lambda: astuple(cost_of([TUI_TOP, "report", "--stdio", "-g", inlining, recording], HOME=home)),
        lambda: astuple(cost_of(["perf", "report", "--stdio", inlining, "-i", recording], HOME=home)))
    show_ratio(f"report CPU, {title}", ours[0], theirs[0], "s", cpu_goal)
    show_ratio(f"report peak memory, {title}", ours[1], theirs[1], "MiB", cpu_goal and 5)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "perf.data")
        for name, goal in (("python", 30), ("cc1plus", 30), ("go", None), ("storm", None)):
            subprocess.run(["perf", "record", "-q", "-F", "4000", "--call-graph", "dwarf,32768",
                            "-o", recording, "--", *workload(name, 5)],
                           env=environment(HOME=folder), check=True)
            samples = recording.stat().st_size // 33000
            compare(f"{name}, ~{samples} samples", recording, "--no-inline", goal)
            if name == "python":
                compare("python, inlined frames", recording, "--inline", 10)
            recording.unlink()
