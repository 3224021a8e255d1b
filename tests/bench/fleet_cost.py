"""What an agent costs on busy CPUs, and what it takes to sum its files and to open a large page."""

import random
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from bench.measure import TUI_TOP, compile_of, cost_of, show, workload
from support.chromium import Chromium
from support.product import environment, wait_until
from support.workloads import running

PERIOD_SECONDS = 60


def own_cpu(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)


def run_agent(folder: Path, hertz: int) -> Path:
    """Measures the second period, and gives its file. Python keeps one CPU busy, and a build another."""
    python, compiler = (shlex.join(map(str, words)) for words in (workload("python", 1000), compile_of(1)))
    command = ["sh", "-c", f"{python} & trap 'kill $!' TERM; while kill -0 $!; do {compiler}; done"]
    second = folder / f"{hertz}_2.pb.gz"
    with running(TUI_TOP, "record", "-F", hertz, "--every", PERIOD_SECONDS, "-o", folder / f"{hertz}.pb.gz", "--",
                 *command, env=environment(), stderr=subprocess.DEVNULL) as recorder:
        wait_until((folder / f"{hertz}.pb.gz").exists, "the first period", 2 * PERIOD_SECONDS)
        before = own_cpu(recorder.pid)
        wait_until(second.exists, "the second period", 2 * PERIOD_SECONDS)
        share = (own_cpu(recorder.pid) - before) / PERIOD_SECONDS
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{recorder.pid}/status").read_text())[1]) / 1024
        recorder.terminate()
        recorder.wait()
    header = subprocess.run([TUI_TOP, "report", second], capture_output=True, text=True, check=True).stdout
    show(f"record --every at {hertz} Hz, {header.split()[1]} samples", f"{share:.2%}", f"{peak:.0f} MiB",
         f"{second.stat().st_size / 1024:.0f} KiB a period", None)
    return second


def agent() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run_agent(Path(folder), 99)
        period = run_agent(Path(folder), 19)
        for count in (100, 1000):
            cost = cost_of([TUI_TOP, "report", *[period] * count, "-o", Path(folder, "sum.pb.gz")])
            show(f"sum of {count} periods", f"{cost.cpu_seconds:.2f} s", f"{cost.peak_mib:.0f} MiB", "", None)


def page() -> None:
    rng = random.Random(1)
    names = [f"shop::module_{n % 97}::function_{n}" for n in range(3000)]
    with tempfile.TemporaryDirectory() as folder:
        stacks, html = Path(folder, "in"), Path(folder, "out.html")
        stacks.write_text("".join(f"app;main;{';'.join(rng.choices(names, k=16))} 1\n" for _ in range(100_000)))
        cost_of([TUI_TOP, "report", stacks, "-o", html])
        browser = Chromium(Path(folder, "chromium"))
        browser.call("Performance.enable")
        browser.open(html)
        metrics = browser.call("Performance.getMetrics")["metrics"]
        seconds = next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")
        browser.close()
        show("page of 100,000 stacks, CPU", f"{seconds:.2f} s", f"{html.stat().st_size / 1e6:.1f} MB", "", None)
