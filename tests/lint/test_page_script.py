"""Holds the script of the HTML page to its types and its linter."""

import os
import subprocess

from support.product import SOURCE
from support.workloads import need

FOLDER = SOURCE / "src" / "page" / "script"


def check(*command):
    # Debian's packages keep their modules where only Debian's own node looks.
    result = subprocess.run(command, cwd=FOLDER, env=os.environ | {"NODE_PATH": "/usr/share/nodejs"},
                            capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_types():
    check(need("tsc"), "--project", ".")


def test_eslint():
    check(need("eslint"), "--no-eslintrc", "--config", "eslint.json", "--format", "unix", *FOLDER.glob("*.js"))
