"""One boot for all the tests in this directory."""

import pytest

from support.guest import Guest
from support.workloads import build


@pytest.fixture(scope="session")
def booted_guest(tmp_path_factory):
    with Guest.boot_or_skip(tmp_path_factory) as booted:
        yield booted


@pytest.fixture
def guest(booted_guest):
    """The running guest. What a test starts, mounts or sets through it is undone afterwards."""
    with booted_guest.scope():
        yield booted_guest


@pytest.fixture
def hasher(guest):
    """The workload that keeps a crypto module hot, with the modules of md4 loaded."""
    guest.run("modprobe", "-a", "algif_hash", "md4")
    return build("kernel_hash.c")
