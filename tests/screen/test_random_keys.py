"""Thousands of seeded keys, clicks and resizes in every view crash nothing."""

import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import termios

import pytest

from support.product import TUI_TOP, environment
from support.workloads import WORKLOADS, build

SPECIAL = ["\x1bOA", "\x1bOB", "\x1bOB", "\x1bOC", "\x1bOD", "\x1b[5~", "\x1b[6~", "\x1bOH",
           "\x1bOF", "\x1b[3~", "\r", "\r", "\r", "\t", "\x7f", "\x0c", "\x15", "\x17", "世"]
# Not q, nor the keys that save files or set probes, which would reach outside the test.
LETTERS = "jjjkk+eEECHHcc/dtKUsIrao zw[[]]biO?!D#uvnNmMAy%>123456"
SIZES = [(1, 1), (2, 3), (20, 4), (5, 40), (39, 8), (80, 24), (81, 12), (200, 60)]
FOOTER_ROWS = {rows for _, rows in SIZES}


def random_input(rng, columns, rows):
    kind = rng.random()
    if kind < 0.1:
        button = rng.choice([0, 0, 64, 65])
        # Never on the footer, whose hints quit, save and set probes too. A resize may be pending.
        row = rng.choice([y for y in range(1, rows + 3) if y not in FOOTER_ROWS])
        place = f"{button};{rng.randint(1, columns + 2)};{row}"
        return f"\x1b[<{place}M" + (f"\x1b[<{place}m" if button == 0 else "")
    if kind < 0.17:
        return "\x1b\x0c"  # Esc, and a key that cannot continue a sequence
    return rng.choice(SPECIAL if kind < 0.45 else LETTERS)


def drain(master, timeout):
    """Whether anything was drawn."""
    try:
        return bool(select.select([master], [], [], timeout)[0] and os.read(master, 1 << 20))
    except OSError:
        return False


def mash(seed, count, tmp_path, *args):
    rng = random.Random(seed)
    master, slave = pty.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    env = environment(TERM="xterm-256color", EDITOR="true", VISUAL="true", ESCDELAY=5)
    with open(tmp_path / "stderr", "w+", encoding="utf-8") as errors, subprocess.Popen(
            ["setsid", "--ctty", TUI_TOP, *args], stdin=slave, stdout=slave, stderr=errors,
            env=env, cwd=tmp_path) as process:
        try:
            os.close(slave)
            assert drain(master, 60)
            size = (80, 24)
            for number in range(count):
                if number % 25 == 24:
                    size = rng.choice(SIZES)
                    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", *size[::-1], 0, 0))
                if process.poll() is not None:
                    break
                os.write(master, random_input(rng, *size).encode())
                drain(master, 0.002)
            outlasted = process.poll() is None
            while process.poll() is None:
                if not drain(master, 0.2) and process.poll() is None:
                    os.write(master, b"\x1b\x0cq")
        finally:
            process.kill()
            os.close(master)
        errors.seek(0)
        assert outlasted and process.wait() == 0, errors.read()


@pytest.mark.parametrize("seed", [1, 2])
def test_on_a_file(seed, profile, tmp_path):
    rng = random.Random(seed)
    names = [f"f{i}{rng.choice(['', '_[k]', '_[i]', '_[j]', '世界', 'x' * 90])}" for i in range(40)]
    path = tmp_path / "random.folded"
    path.write_text("".join(
        f"p{rng.randrange(4)};{';'.join(rng.choices(names[:rng.randint(2, 40)], k=rng.randint(1, 30)))}"
        f" {rng.randint(1, 99)}\n" for _ in range(400)))
    mash(seed, 2000, tmp_path, "report", path, *(["--baseline", profile] if seed == 2 else []))


def test_live(tmp_path):
    mash(3, 2000, tmp_path, "-d", "0.1", "-e", "cpu-clock", "-e", "page-faults", "--source-dir",
         WORKLOADS, "--", build("split.c"), "1.5")
