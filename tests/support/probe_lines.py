"""Reads what `probe -L` and `-D` print, and holds it against what other tools say of the same file."""

import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from support.product import run
from support.workloads import WORKLOADS, build, need, source_of


def build_lines(*flags, compiler=None):
    return build("lines.c", WORKLOADS / "lines_other.c", *flags, compiler=compiler)


def line_of(source, text):
    """The number of the one line of a workload that holds the text."""
    lines = source_of(source).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if text in line]
    return number


def output_of(*command, **options):
    words = [need(command[0]), *map(str, command[1:])]
    return subprocess.run(words, text=True, capture_output=True, check=True, **options).stdout


@dataclass
class Listing:
    title: str
    marked: dict = field(default_factory=dict)  # the source text, by the number shown
    text: list = field(default_factory=list)

    @property
    def file(self):
        return self.title.rpartition("@")[2].rpartition(":")[0]


def parse_listings(output):
    listings = []
    for line in output.splitlines():
        if line.startswith("<"):
            listings.append(Listing(line[1:-1]))
        elif line:
            listings[-1].text.append(line[9:])
            if line[:7].strip():
                listings[-1].marked[int(line[:7])] = line[9:]
    return listings


def listings(target, line_range):
    return parse_listings(run("probe", *target, "-L", line_range).stdout)


def places(target, *points, status=0):
    """For each point, where -D puts it: file offsets, or for the kernel "symbol+offset"."""
    arguments = [word for i, point in enumerate(points) for word in ("-D", f"p{i}={point}")]
    found = {point: [] for point in points}
    for line in run("probe", *target, *arguments, status=status).stdout.splitlines():
        event, place = line.split()[:2]
        offset = re.search(r":(0x[0-9a-f]+)$", place)
        found[points[int(re.search(r"/p(\d+)", event)[1])]].append(
            int(offset[1], 16) if offset else place)
    return found


class Judge:
    """What objdump, addr2line and nm know of a file. `prefix` picks those of a cross toolchain."""

    def __init__(self, path, debug_file=None, prefix=""):
        self.path, self.debug_file, self.prefix = path, debug_file or path, prefix
        self.symbols, self.names_at = defaultdict(list), defaultdict(set)
        table = re.findall(r"^(\w+) (?:(\w\w+) )?(.) (.+)",
                           self.tool("nm", "-Sn", "--synthetic", self.debug_file), re.M)
        code = [(int(start, 16), int(size or "0", 16), name)
                for start, size, kind, name in table if kind in "tTwWi"]
        for (start, size, name), (following, _, _) in zip(code, code[1:] + code[-1:]):
            # ELFv1 gives the size to the function's descriptor, and none to the code's dot name.
            size = following - start if name.startswith(".") and not name.startswith(".L") else size
            if size:
                self.symbols[name].append((start, size))
                self.names_at[start].add(name)
        self.segments = [
            [int(word, 16) for word in (words[1], words[2], words[4])]
            for words in map(str.split, self.tool("readelf", "-lW", path).splitlines())
            if words[:1] == ["LOAD"]]

    def tool(self, name, *arguments, **options):
        return output_of(self.prefix + name, *arguments, **options)

    def address(self, place):
        if isinstance(place, str):
            name, _, offset = place.partition("+")
            if name in self.symbols:
                return self.symbols[name][0][0] + int(offset or "0", 0)
            table = self.tool("nm", self.debug_file)
            return int(re.search(rf"^(\w+) . {name}$", table, re.M)[1], 16) + int(offset, 0)
        return next(place - offset + address for offset, address, size in self.segments
                    if offset <= place < offset + size)

    def symbol_at(self, address):
        """Its name, start and size."""
        return next((name, start, size) for name, spans in self.symbols.items()
                    for start, size in spans if start <= address < start + size)

    def instructions(self, start, size):
        text = self.tool("objdump", "-d", "--no-show-raw-insn", f"--start-address={start}",
                         f"--stop-address={start + size}", self.path)
        return {int(at, 16): code for at, code in re.findall(r"^ *([0-9a-f]+):\t(.*)", text, re.M)}

    def frames(self, addresses):
        """By address, the function, file name and line of each frame, innermost first.

        GNU addr2line 2.40 misses the inlined frames of Go, of clang's DWARF 5 and of gcc's LTO.
        """
        lines = output_of("llvm-addr2line", "-aifsC", "-e", self.debug_file,
                          input="".join(f"{address:#x}\n" for address in addresses))
        frames = {}
        for address, chain in re.findall(r"^0x(\w+)\n((?:(?!0x).*\n)*)", lines, re.M):
            frames[int(address, 16)] = [
                (name, file, int(line) if line.isdigit() else 0)
                for name, file, line in re.findall(r"(.*)\n(.*):(\d+|\?).*\n", chain)]
        return frames

    def rows(self, addresses):
        """By address, the file name and line of each row of the line table there."""
        patterns = [word for address in addresses for word in ("-e", f" {address:#x}")]
        with subprocess.Popen([need(self.prefix + "objdump"), "-wWL", "-WN", self.debug_file],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as table:
            text = output_of("grep", "-Fw", *[p.strip() for p in patterns], stdin=table.stdout)
        rows = defaultdict(set)
        for file, line, address in re.findall(r"^(\S+) +(\d+) +(0x\w+)", text, re.M):
            rows[int(address, 16)].add((Path(file).name, int(line)))
        return rows
