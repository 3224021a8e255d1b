"""Runs the benchmarks that are named, or all of them. doc/performance.md gives the method."""

import sys
from collections.abc import Callable

from bench import (btf_speed, fleet_cost, guest_start, hit_cost, key_latency, large_profiles, lifetimes, live_cost,
                   postgres_waits, probe_speed, report_cost, runtime_cost, scaling, slowdown, snapshot_cost,
                   wait_cost)
from bench.measure import show

ROWS: dict[str, Callable[[], None]] = {
    "report": report_cost.main,
    "live": live_cost.cpu,
    "loss": live_cost.loss,
    "start": live_cost.start,
    "guest": guest_start.main,
    "idle": live_cost.idle,
    "drift": live_cost.drift,
    "scaling": scaling.main,
    "farm": lifetimes.farm,
    "debug-file": lifetimes.debug_file,
    "fleet": fleet_cost.agent,
    "page": fleet_cost.page,
    "keys": key_latency.main,
    "slowdown": slowdown.main,
    "probe": probe_speed.main,
    "hit": hit_cost.main,
    "btf": btf_speed.main,
    "waits": wait_cost.main,
    "offcputime": wait_cost.beside_offcputime,
    "postgres": postgres_waits.main,
    "runtimes": runtime_cost.main,
    "large": large_profiles.files,
    "lag": large_profiles.lag,
    "snapshot": snapshot_cost.main,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(ROWS):
        sys.exit(f"no such benchmark: {', '.join(unknown)}. There are: {' '.join(ROWS)}")
    show("Measure (medians)", "tui-top", "perf", "", None)
    for name in names or ROWS:
        ROWS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
