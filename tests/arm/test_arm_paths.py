"""Conditions, calls and paths on aarch64, in a program and in the kernel."""

from support.paths import paths, require_origins_of_failures
from support.workloads import WORKLOADS


def test_a_programs_errors_are_traced_to_their_origins_without_source(guest):
    program = guest.build("probe_paths.c", f"-fdebug-prefix-map={WORKLOADS}=/nowhere")
    result = guest.tui_top("probe", "--path", "handle if $retval < 0",
                           "--trace", "submit%call len $retval if mode == MODE_BUSY", "--", program, "failures")
    found = paths(result.stdout)
    assert found.pop(3).values == "len=1 retval=-16"
    require_origins_of_failures(found)


def test_a_kernel_path_has_its_callees_by_btf_alone(guest):
    result = guest.tui_top("probe", "--depth", 0, "--path", "vfs_read if $retval == -EISDIR", "--",
                           "dd", "if=/proc", "of=/dev/null", status=1)
    (path,) = paths(result.stdout)
    assert "generic_read_dir() = -21" in path.steps and path.origin == "generic_read_dir()"
