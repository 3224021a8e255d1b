"""German locales and the compiled catalogue, made once in the build tree."""

import fcntl
import hashlib
import subprocess

from support.product import PLAIN_BUILD, SOURCE
from support.workloads import need

CATALOGUE = SOURCE / "po" / "de.po"


def _make_once(path, *command):
    """The command makes the path that is put after it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.parent / "lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            unfinished = path.with_name(f"{path.name}.new")
            subprocess.run([*command, unfinished], check=True)
            unfinished.rename(path)


def german(charset="UTF-8"):
    """The variables that make tui-top speak German, on a box that has no such locale."""
    folder = PLAIN_BUILD / "workloads" / "locales"
    name = f"de_DE.{charset}"
    _make_once(folder / name, need("localedef"), "-i", "de_DE", "-f", charset)
    catalogues = folder / hashlib.sha256(CATALOGUE.read_bytes()).hexdigest()[:12]
    _make_once(catalogues / "de/LC_MESSAGES/tui-top.mo", need("msgfmt"), CATALOGUE, "-o")
    return {"LOCPATH": folder, "LC_ALL": name, "TEXTDOMAINDIR": catalogues}
