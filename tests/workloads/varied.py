"""varied.py SECONDS: keeps the interpreter busy in many of its parts, for that much CPU time."""

import json
import re
import sys
import time
import zlib


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def nest(depth):
    return {"name": f"level {depth}", "parts": [nest(depth - 1) for _ in range(2)] if depth else []}


class Point:
    def __init__(self, x):
        self.x = x

    def __lt__(self, other):
        return self.x < other.x


while time.process_time() < float(sys.argv[1]):
    text = json.dumps(nest(7))
    json.loads(text)
    zlib.compress(text.encode())
    re.sub(r"level (\d+)", lambda match: str(fibonacci(int(match[1]))), text)
    sorted(map(Point, (i * 7919 % 1009 for i in range(1000))))
    compile("\n".join(f"def f{i}(a): return [x + {i} for x in a if x]" for i in range(20)), "", "exec")
