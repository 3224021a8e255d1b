"""Each form of event, and a term's format."""


def seeds() -> list[bytes]:
    return [b"cycles:uP,r1c0,LLC-load-misses", b"{cpu-clock,page-faults/period=10/}:u", b"sched:sched_switch:k",
            b"software/config=0x2,name='faults',freq=99/u", b"config1:0-7,32-35"]
