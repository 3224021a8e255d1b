"""Python's frames on the guest's kernel, whose verifier is older, and across the whole box."""

from support.runtimes import require_python_in_guest


def test_the_whole_box_has_python_s_frames_from_a_container(guest):
    require_python_in_guest(guest)
