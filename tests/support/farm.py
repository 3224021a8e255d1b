"""A build farm: many programs, each with its own build ID, each of which runs for a moment."""

import hashlib
import re
import subprocess
from pathlib import Path

from support.product import PLAIN_BUILD
from support.workloads import build, need

HOT = "farm_work"


def small_program() -> Path:
    return build("farm.c", "-Wl,--build-id")


def large_program() -> Path:
    """About 3.8 MB, most of it symbols and DWARF."""
    functions = PLAIN_BUILD / "farm_functions.h"
    functions.write_text("".join(f"void a_function_with_a_name_of_the_usual_length_{n}(long x) {{ sink += x * {n}; }}\n"
                                 for n in range(12_000)))
    return build("farm.c", "-Wl,--build-id", "-O0", f'-DFUNCTIONS="{functions}"')


class Farm:
    """Writes copies of one program that differ in their build ID."""

    def __init__(self, program: Path):
        notes = subprocess.run([need("readelf"), "-n", program], capture_output=True, text=True, check=True).stdout
        self.build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
        self.image = program.read_bytes()

    def write(self, folder: Path, number: int) -> Path:
        path = folder / f"p{number}"
        path.write_bytes(self.image.replace(self.build_id, hashlib.sha1(path.name.encode()).digest()))
        path.chmod(0o755)
        return path

    def command(self, folder: Path, count: int, then: str = ":") -> list[str]:
        """Runs that many, one after another, and then a line of shell."""
        for number in range(count):
            self.write(folder, number)
        return ["sh", "-c", f'cd "$0"; for i in $(seq 0 {count - 1}); do ./p$i; done; {then}', str(folder)]
