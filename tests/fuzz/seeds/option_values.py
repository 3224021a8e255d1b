"""One of each form that a flag's value has."""


def seeds() -> list[bytes]:
    return [b"graph,0.5,3,caller,function,count", b"dwarf,8192,fractal,.5", b"fp,32", b"1.5k", b"8M", b"200ms", b"max",
            b"12.000345678,13 13,", b",.5", b"10%/1,10%/2", b"20%-50%", b"0,2-3", b"overhead,sym",
            b"{cycles,a/b=1,c/}:u"]
