"""Drives the line browser, and reads its rows."""

import re
from contextlib import contextmanager

from support.terminal import tui_top
from support.workloads import WORKLOADS

WIDE = (180, 50)
LEDGER = WORKLOADS / "ledger.c"


def line_number(comment, source=LEDGER):
    lines = source.read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if comment in line)


def row_with(screen, text):
    """The one row that holds the text, without the pane beside it."""
    rows = [row for line in screen.splitlines() if text in (row := line.split("│")[0])]
    assert len(rows) == 1, f"{len(rows)} rows with {text!r}:\n{screen}"
    return rows[0]


def shares(row):
    """A row's Self and Total in percent. An empty column is 0."""
    return tuple(float(re.sub(r"[^\d.]", "", cell) or 0) for cell in (row[:7], row[7:14]))


def go_to(terminal, text):
    """Puts the cursor on the next row with the text, by a search that it then ends."""
    terminal.press("/")
    terminal.type(text)
    terminal.press("Enter")
    terminal.wait_for(f"  /{text}")
    terminal.press("Escape")
    terminal.wait_until_gone(f"  /{text}")


def open_function(terminal, name):
    terminal.press("o")
    terminal.wait_for("Open function")
    terminal.type(name)
    terminal.wait_for_selected(name)
    terminal.press("Enter")
    terminal.wait_for_match(rf"^ {re.escape(name)}  .*\n(.*\n)*.* (Line|Offset)\b")


@contextmanager
def browsing(program, function, *args, **options):
    """`probe -L` on a terminal, with the page shown. It must end cleanly."""
    options.setdefault("size", WIDE)
    with tui_top("probe", "-x", program, "-L", function, *args, **options) as terminal:
        terminal.wait_for_match(r" (Line|Offset)\b")
        yield terminal
        terminal.quit()
