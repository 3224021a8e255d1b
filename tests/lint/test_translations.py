"""Holds the template to the sources, and each catalogue to the template."""

import re
import subprocess

import pytest

from support.product import SOURCE, environment
from support.workloads import need

PO = SOURCE / "po"
TEMPLATE = PO / "tui-top.pot"
LANGUAGES = (PO / "LINGUAS").read_text().split()
REMEDY = "Run `make -C build/po update-po`, as doc/translating.md says."


def gettext_tool(name, *args):
    result = subprocess.run([need(name), *args], cwd=SOURCE, env=environment(), encoding="utf-8",
                            capture_output=True, check=False)
    assert result.returncode == 0, f"{result.stderr}\n{REMEDY}"
    return result.stdout


def messages(path):
    """Each entry's flags and English text. Where it is used may change freely."""
    text = gettext_tool("msgcat", "--no-location", "--no-wrap", path)
    return {entry.partition("\nmsgstr")[0] for entry in text.split("\n\n")[1:]}


def test_the_template_matches_the_sources(tmp_path):
    options = re.search(r"^XGETTEXT_OPTIONS = (.*)", (PO / "Makevars").read_text(), re.MULTILINE)
    gettext_tool("xgettext", *options[1].split(), "--add-comments=TRANSLATORS:",
                 "--files-from=po/POTFILES.in", "-o", tmp_path / "fresh.pot")
    fresh = messages(tmp_path / "fresh.pot")
    assert 'msgid "Self"' in fresh
    assert fresh ^ messages(TEMPLATE) == set(), REMEDY


def test_every_catalogue_is_built():
    assert sorted(LANGUAGES) == sorted(path.stem for path in PO.glob("*.po"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_formats_and_plurals_are_sound(language, tmp_path):
    gettext_tool("msgfmt", "--check", "-o", tmp_path / "out.mo", PO / f"{language}.po")


def test_german_is_complete():
    """msgcmp takes a missing, an empty and a fuzzy entry as errors."""
    gettext_tool("msgcmp", "--no-fuzzy-matching", PO / "de.po", TEMPLATE)
    assert "Model-translated" in (PO / "de.po").read_text(encoding="utf-8").partition("msgid")[0]
