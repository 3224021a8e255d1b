"""The screen in German, at 80x24."""

import re

import pytest

from support.german import german
from support.terminal import tui_top
from support.workloads import build


def wait_for_view(terminal, *texts):
    """The texts show whole, and no heading or bar is cut short."""
    screen = terminal.wait_for(*texts, "? Hilfe  q Ende")
    lines = [line for line in screen.splitlines() if not line.startswith(" /")]  # a path may be cut
    assert "…" not in "".join(lines[:3] + lines[-2:]), screen
    return screen


def test_every_view_of_a_profile(profile):
    with tui_top("report", profile, env=german()) as terminal:
        screen = wait_for_view(terminal, "1\xa0000 Samples", "4.0% der Stacks abgeschnitten", "parse_request",
                               "1 Top  2 Baum  3 Flame  4 Objekte  5 Threads  6 Probes",
                               "Enter auf  c Aufgerufene  a Quelle  / Filter")
        headings, first = screen.splitlines()[2:4]
        assert headings.startswith(" ↓Eigen  Total") and first.startswith("  45.0%  45.0%")
        assert headings.index("Symbol") == first.index("compress")
        for keys, *texts in [
            ("b", "↓Eigen   Delta  Total", "Dies ist die Vergleichsbasis."),
            ("b i", "Funktion", "45.0%, 450 Samples", "Esc zurück"),
            ("Escape 2", "Eigen ↓Total", "c Aufrufer"),
            ("3", "Von den Wurzeln", "Enter Zoom"),
            ("4", "Enter Funktionen"),
            ("5", "Befehl", "worker"),
            ("1 ?", "Hilfe ─", "Einen ganzen Eintrag auf- oder zuklappen"),
        ]:
            for key in keys.split():
                before = terminal.text()
                terminal.press(key)
                terminal.wait(lambda now, before=before: now != before, f"an answer to {key}")
            wait_for_view(terminal, *texts)
        terminal.press("Escape")
        terminal.wait_for("parse_request")
        terminal.quit()


def test_the_live_header_keeps_its_facts():
    with tui_top("-e", "cpu-clock", "--window", "1", "--", build("ledger.c"), "60",
                 env=german()) as terminal:
        terminal.wait_for_match(r"\A \d\.\d+/\d+ CPUs?  cpu-clock  letzte 1 s  [\d\xa0]+ Samples"
                                r"  0 verloren  (ganze Stacks|\S+ Stacks gekappt)$")
        terminal.press("6")
        wait_for_view(terminal, "Keine Probe ist gesetzt.")
        terminal.quit()


def test_the_line_browser():
    with tui_top("probe", "-x", build("ledger.c"), "-L", "settle", env=german()) as terminal:
        screen = terminal.wait_for("Zeile", "long doubled", "v Variablen", "? Hilfe  q Ende")
        heading_end = re.search(r"^.*Zeile", screen, re.MULTILINE)[0]
        number_end = re.search(r"^.*\d(?= +long doubled)", screen, re.MULTILINE)[0]
        assert len(heading_end) == len(number_end)
        terminal.quit()


@pytest.mark.parametrize("charset, word", [("UTF-8", "Esc zurück"), ("ISO-8859-1", "Esc zurueck")])
def test_umlauts_suit_the_locale(profile, charset, word):
    with tui_top("report", profile, env=german(charset)) as terminal:
        terminal.wait_for("parse_request")
        terminal.press("?")
        terminal.wait_for(word)
        terminal.press("Escape")
        terminal.wait_for("parse_request")
        terminal.quit()
