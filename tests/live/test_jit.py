"""Generated code, named by perf-PID.map. Each test has a /tmp of its own, or tidies up the real one."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.objects import AS_NOBODY, FAST, frames_of, need_root, place, public_folder
from support.product import record, run, wait_until
from support.workloads import WORKLOADS, build, need, running

HOT_SCRIPT = WORKLOADS / "hot_script.js"


def record_jit(folder, prepare, *command):
    """Runs shell code in which $map is the map's path, and then the command under the same ID."""
    script = f'map=/tmp/perf-$$.map; echo $map >{folder}/map; {prepare}; exec "$@"'
    try:
        return record(*FAST, "--", "sh", "-c", script, "sh", *command, cwd=folder)
    finally:
        Path((folder / "map").read_text(encoding="ascii").strip()).unlink(missing_ok=True)


def jit_frames(stacks):
    return {frame for frame in frames_of(stacks) if frame.endswith("_[j]")}


def small_jit():
    return build("small_jit.c", "-fno-omit-frame-pointer")


def node(seconds=0.5, script=HOT_SCRIPT):
    return (need("node"), "--perf-basic-prof", "--no-turbo-inlining", "--interpreted-frames-native-stack",
            "--no-logfile-per-isolate", "--logfile=/dev/null", script, seconds)


def require_node_chain(stacks):
    def names(stack):
        return [re.sub(r"^\w+:[*~^+]?(\w*) .*", r"\1", frame) for frame in stack[-2:]]

    hot = stacks.where(lambda stack: names(stack)[-1] == "innerWork")
    assert hot.total() > 0.4 * stacks.total(), stacks.show()
    assert hot.share(lambda stack: names(stack)[0] == "outerWork") >= 0.99, hot.show()


def test_node(tmp_path):
    require_node_chain(record_jit(tmp_path, ":", *node()))


def test_node_in_a_container(tmp_path):
    """Its map can be reached only while it lives, so it runs long enough for a loaded machine."""
    need_root()
    # The source tree may itself lie under /tmp.
    script = 'exec 3<"$0" && mount -t tmpfs none /tmp && cd /tmp && cat <&3 >hot.js && exec "$@"'
    require_node_chain(record(*FAST, "--", "unshare", "--mount", "--pid", "--fork", "--mount-proc",
                              "sh", "-c", script, HOT_SCRIPT, *node(3, "hot.js"), cwd=tmp_path))


@pytest.mark.parametrize("mode", ["early", "halfway", "at exit", "memfd", "fork", "unended"])
def test_every_sample_is_named_whenever_the_entry_comes(tmp_path, mode):
    stacks = record_jit(tmp_path, ":", small_jit(), 0.3, mode, "made up;name")
    stacks.require_chain("main", "run_code", "made up:name_[j]")
    assert jit_frames(stacks) == {"made up:name_[j]"}


def test_a_name_that_was_read_half_written_is_mended(tmp_path):
    assert jit_frames(record_jit(tmp_path, ":", small_jit(), 0.3, "split", "half")) == {"half and more_[j]"}


def test_a_child_that_was_forked_before_the_run_has_its_parent_s_names():
    with running(small_jit(), 20, "fork", "inherited") as parent:
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        child = int(wait_until(lambda: children.read_text(encoding="ascii"), "the fork"))
        try:
            stacks = record(*FAST, "-p", child, "--duration", 0.5)
        finally:
            os.kill(child, signal.SIGKILL)
            Path(f"/tmp/perf-{parent.pid}.map").unlink()
    assert jit_frames(stacks) == {"inherited_[j]"}, stacks.show()


def test_the_later_entry_names_the_later_samples(tmp_path):
    stacks = record_jit(tmp_path, ":", small_jit(), 0.25, "early", "first", "second")
    for name in ("first_[j]", "second_[j]"):
        assert 0.42 < stacks.through(name).total() / stacks.total() < 0.58, stacks.show()


@pytest.mark.parametrize("prepare", [
    "mkfifo $map", "ln -s /dev/zero $map", "ln -s $PWD/secret $map", "ln $PWD/secret $map",
    "cp secret $map; touch -d yesterday $map", "truncate -s 1T $map",
])
def test_a_map_that_is_not_the_process_s_own_file_is_not_read(tmp_path, prepare):
    (tmp_path / "secret").write_text("10000000 1000 secret\n", encoding="ascii")
    stacks = record_jit(tmp_path, prepare, small_jit(), 0.3, "early")
    assert jit_frames(stacks) and all(frame.startswith("[jit-") for frame in jit_frames(stacks))


@pytest.mark.parametrize("owner, mode, is_used", [(65534, 600, True), (0, 600, False), (1, 644, False)])
def test_a_map_must_be_the_owner_s_to_read(owner, mode, is_used):
    need_root()
    with public_folder() as folder:
        prepare = f"echo '10000000 1000 listed' >$map; chown {owner} $map; chmod {mode} $map"
        stacks = record_jit(folder, prepare, *AS_NOBODY, place(small_jit(), folder / "jit"), 0.5, "early")
    assert ("listed_[j]" in jit_frames(stacks)) == is_used, stacks.show()


def test_doctor_says_how_to_get_a_map():
    with running(small_jit(), 60, "early", stdout=subprocess.DEVNULL) as process:
        maps = Path(f"/proc/{process.pid}/maps")
        wait_until(lambda: "rwxp" in maps.read_text(encoding="ascii"), "the code")
        said = run("doctor", "-p", process.pid).stdout
    assert f"/tmp/perf-{process.pid}.map" in said and "--perf-basic-prof" in said
