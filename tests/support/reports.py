"""Runs `tui-top report` on bytes, and reads what it prints."""

import re

from support.product import SOURCE, run

# Written by version 1 of the stored format. It must open for as long as tui-top exists.
FORMAT_1 = SOURCE / "tests" / "formats" / "format-1.pb.gz"


def report(content, *args, status=0):
    """stdout as bytes and stderr as text, with the content on stdin."""
    result = run("report", "-", *args, input=content, text=False, status=status)
    return result.stdout, result.stderr.decode()


def folded(content, *args):
    return report(content, "-o", "-", "--format", "folded", *args)[0].decode()


def refusal(content):
    output, message = report(content, status=1)
    assert not output
    return message


def rows(content, *args):
    """The rows of the first event's table, each with its fields joined by |."""
    table = report(content, "--field-separator", "|", *args)[0].decode().split("\n\n#")[0]
    return [line for line in table.splitlines() if not line.startswith("#")]


def cpu_seconds(text):
    """What a table's header says of the CPU time."""
    seconds, busy = re.search(r"^# ([\d.]+) seconds, ([\d.]+) CPUs busy$", text, re.MULTILINE).groups()
    return float(seconds) * float(busy)


def unsampled_percent(text):
    found = re.search(r"^# (\d+)% of the CPU time was not sampled$", text, re.MULTILINE)
    return int(found[1]) if found else 0
