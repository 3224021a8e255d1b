"""A fixture for each runtime: the distribution's, or under ./bootstrap matrix each version in turn."""

from pathlib import Path

import pytest

from support.objects import tool
from support.runtimes import IS_MATRIX, PROGRAMS, find, versions

# These take long runs, and py-spy is not in Debian.
collect_ignore = [] if IS_MATRIX else ["test_against_peers.py"]


@pytest.fixture(scope="session", params=versions("python"))
def python(request):
    """The command that runs shares.py."""
    return find("python", request.param, "python3"), PROGRAMS / "shares.py"


@pytest.fixture(scope="session", params=versions("nodejs"))
def node(request):
    return find("nodejs", request.param, "node")


@pytest.fixture(scope="session", params=versions("openjdk"))
def jdk(request):
    """Its home."""
    return Path(find("openjdk", request.param, "javac")).resolve().parents[1]


@pytest.fixture(scope="session")
def java(jdk, tmp_path_factory):
    """The start of a command that can run demo.Shares."""
    classes = tmp_path_factory.mktemp("classes")
    tool(jdk / "bin" / "javac", "-J-XX:TieredStopAtLevel=1", "-d", classes, PROGRAMS / "Shares.java")
    return jdk / "bin" / "java", "-XX:+PerfDisableSharedMem", "-XX:+UseSerialGC", "-cp", classes
