"""Holds each catalogue to the messages in the sources."""

import re
import subprocess

import pytest

from support.product import SOURCE, environment
from support.workloads import need

PO = SOURCE / "po"
LANGUAGES = (PO / "LINGUAS").read_text().split()
REMEDY = "Run `make -C build/po update-po`, as doc/translating.md says."


def gettext_tool(name, *args):
    result = subprocess.run([need(name), *args], cwd=SOURCE, env=environment(), encoding="utf-8",
                            capture_output=True, check=False)
    assert result.returncode == 0, f"{result.stderr}\n{REMEDY}"
    return result.stdout


@pytest.fixture(name="template")
def fresh_template(tmp_path):
    options = re.search(r"^XGETTEXT_OPTIONS = (.*)", (PO / "Makevars").read_text(), re.MULTILINE)
    gettext_tool("xgettext", *options[1].split(), "--files-from=po/POTFILES.in", "-o", tmp_path / "fresh.pot")
    assert 'msgid "Self"' in (tmp_path / "fresh.pot").read_text(encoding="utf-8")
    return tmp_path / "fresh.pot"


def test_every_catalogue_is_built():
    assert sorted(LANGUAGES) == sorted(path.stem for path in PO.glob("*.po"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_formats_and_plurals_are_sound(language, tmp_path):
    gettext_tool("msgfmt", "--check", "-o", tmp_path / "out.mo", PO / f"{language}.po")


def test_german_is_complete(template):
    """msgcmp takes a missing, an empty and a fuzzy entry as errors."""
    gettext_tool("msgcmp", "--no-fuzzy-matching", PO / "de.po", template)
    assert "Model-translated" in (PO / "de.po").read_text(encoding="utf-8").partition("msgid")[0]
