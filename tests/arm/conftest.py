"""The aarch64 guest, which has a PMU. Its tests share two boots."""

import pytest

from support.guest import ArmGuest


def hold_sample_rate(guest):
    """Emulated interrupts are so slow that the kernel would lower its limit to one sample a tick."""
    guest.sysctl(perf_event_max_sample_rate=10000, perf_cpu_time_max_percent=0)


@pytest.fixture(scope="session")
def booted_arm_guest(tmp_path_factory):
    with ArmGuest.boot_or_skip(tmp_path_factory) as booted:
        hold_sample_rate(booted)
        yield booted


@pytest.fixture(scope="session")
def booted_arm_guest_without_pauth(tmp_path_factory):
    with ArmGuest.boot_or_skip(tmp_path_factory, "--without-pauth", "--count-instructions") as booted:
        hold_sample_rate(booted)
        yield booted


@pytest.fixture
def guest(booted_arm_guest):
    """With pointer authentication. Its PMU counts cycles."""
    with booted_arm_guest.scope():
        yield booted_arm_guest


@pytest.fixture
def guest_without_pauth(booted_arm_guest_without_pauth):
    """Its PMU counts instructions as well."""
    with booted_arm_guest_without_pauth.scope():
        yield booted_arm_guest_without_pauth


@pytest.fixture(params=["guest", "guest_without_pauth"])
def each_guest(request):
    return request.getfixturevalue(request.param)
