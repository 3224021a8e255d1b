"""The text of perf script, with and without call chains, lines and other records."""

CHAINS = """\
# hostname : alpha
Worker 1  4242/4243  [001] U 2024-01-01 10:00:00.5  100.000100:    1000000 cpu-clock:
\tffffffff81000109 do_syscall_64+0x9 ([kernel.kallsyms])
\t            1124 mix+0x4 (inlined)
  mix.h:7 (inlined)
\t            1124 shop::run(int, void (*)[2])+0x24 (/opt/my shop/shop (deleted))
  shop[1124]

dd  7/7  [000]  100.4: PERF_RECORD_LOST lost 12
> dd  7/7  [000]  101.000100:          1 page-faults:     7f0000001000
> \tffffffffc0001000 ext4_fault+0x1 (/lib/modules/6.1.0/ext4.ko.xz)
> \t    7f00000000aa Stub: Entry (/tmp/perf-7.map)
"""
FLAT = """\
             cc1  4242  100.000100:     250000 cycles:u:      55d000001124 main+0x4 (/bin/cc1)
             cc1  4242  100.000200: sched:sched_switch: prev_comm=cc1 ffffffff81000109 schedule ([kernel.kallsyms])
"""


def seeds() -> list[bytes]:
    return [CHAINS.encode(), FLAT.encode()]
