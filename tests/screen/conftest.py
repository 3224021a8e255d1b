"""A small profile whose every number is known."""

import pytest

from support.terminal import tui_top

STACKS = """\
server;main;serve;handle;parse_request 300
server;main;serve;handle;compress 200
server;main;serve;handle;compress;crc_step_[i] 100
server;main;serve;handle;write;sys_write_[k];copy_bytes_[k] 150
worker;start_thread;flush;compress 150
worker;start_thread;walk;walk;walk;visit 60
worker;[truncated];orphan 40
"""


@pytest.fixture
def profile(tmp_path):
    path = tmp_path / "known.folded"
    path.write_text(STACKS)
    return path


@pytest.fixture
def screen(profile):
    """The Top view of the known profile. It must quit cleanly after the test."""
    with tui_top("report", profile, cwd=profile.parent) as terminal:
        terminal.wait_for("parse_request")
        yield terminal
        terminal.quit()
