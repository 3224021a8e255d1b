"""Files that are deleted, replaced or out of sight: names are those of the code that ran."""

import os
import re
import subprocess

import pytest

from support.objects import (AS_NOBODY, DWARF_CHAIN, FAST, attach, by_build_id, debug_file_of,
                             frames_of, need_root, other_build, place, public_folder,
                             require_unnamed, spinning, stripped)
from support.product import Stacks, environment, record, run
from support.workloads import build, need

WITH_AND_WITHOUT_BUILD_ID = pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
CONTAINER = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")


def plugin(name, *flags):
    return build("plugin.c", "-shared", "-fPIC", f"-DHOT={name}", *flags)


@WITH_AND_WITHOUT_BUILD_ID
@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_program_deleted_before_the_profile_starts(tmp_path, flags, is_replaced):
    program = place(build("named.c", *flags), tmp_path / "named")
    with spinning(program) as pid:
        program.unlink()
        if is_replaced:
            place(other_build(*flags), program)
        attach(pid).require_chain(*DWARF_CHAIN, least=20)


@WITH_AND_WITHOUT_BUILD_ID
def test_a_program_replaced_while_it_is_profiled(tmp_path, flags):
    program = place(build("named.c", *flags), tmp_path / "named")
    replacement = place(other_build(*flags), tmp_path / "new")
    script = f"{program} 0.5 'mv {replacement} {program}'; {program} 0.15"
    stacks = record(*FAST, "--", "sh", "-c", script)
    stacks.require_chain(*DWARF_CHAIN)
    stacks.require_chain(*DWARF_CHAIN[:-1], "impostor")
    assert stacks.through("hot_loop").total() > 2 * stacks.through("impostor").total()


@WITH_AND_WITHOUT_BUILD_ID
def test_a_program_overwritten_in_place_keeps_its_inode_but_not_its_names(tmp_path, flags):
    program = place(build("named.c", *flags), tmp_path / "named")
    script = f"{program} 0.5; cp {other_build(*flags)} {program}; {program} 0.15"
    stacks = record(*FAST, "--no-inline", "--", "sh", "-c", script)
    assert stacks.through("hot_loop").total() > 2 * stacks.through("impostor").total() > 0


@WITH_AND_WITHOUT_BUILD_ID
def test_libraries_loaded_one_after_another_at_one_address(flags):
    result = run("record", "--format", "folded", "-o", "-", *FAST, "--", build("plugin_host.c"), 0.1,
                 plugin("in_first", *flags), plugin("in_later", *flags))
    addresses = re.findall(r"loaded at (\w+)", result.stderr)
    assert len(addresses) == 2 and addresses[0] == addresses[1]
    stacks = Stacks.parse(result.stdout)
    for name in ("in_first", "in_later"):
        stacks.require_chain("main", "run_plugin", name)
        assert 0.35 < stacks.through(name).total() / stacks.total() < 0.65


@pytest.mark.parametrize("how", ["memory", "truncate"])
def test_a_library_with_no_file_left(tmp_path, how):
    need_root()
    library = place(plugin("hot_loop"), tmp_path / "plugin.so")
    stacks = record(*FAST, "--", build("plugin_host.c"), 0.6, f"{how}:{library}")
    stacks.require_chain("main", "run_plugin", "hot_loop")


@WITH_AND_WITHOUT_BUILD_ID
@pytest.mark.parametrize("is_launched", [False, True])
def test_a_container_with_another_file_at_the_same_path(tmp_path, flags, is_launched):
    need_root()
    program = place(other_build(*flags), tmp_path / "app" / "named")
    link = debug_file_of(build("named.c", *flags), tmp_path / "inside" / "named.debug")
    stripped(build("named.c", *flags), tmp_path / "inside" / "named", link=link)
    script = f'mount -t tmpfs none {program.parent} && cp {link.parent}/* {program.parent} && exec {program} "$@"'
    command = (*CONTAINER, "sh", "-c", script, "sh")
    if is_launched:
        stacks = record(*FAST, "--", *command, 0.6)
    else:
        with spinning(*command) as pid:
            stacks = attach(pid)
    stacks.require_chain(*DWARF_CHAIN, least=20)
    assert "impostor" not in frames_of(stacks)


def test_a_chroot_with_its_own_debug_files_behind_an_absolute_link(tmp_path):
    need_root()
    whole = build("named.c", "-static")
    stripped(whole, tmp_path / "named")
    debug_file_of(whole, tmp_path / "store" / "named.debug")
    link = by_build_id(tmp_path / "usr/lib/debug", whole)
    link.parent.mkdir(parents=True)
    link.symlink_to("/store/named.debug")
    record(*FAST, "--", need("chroot"), tmp_path, "/named", 0.5).require_chain(*DWARF_CHAIN)


@WITH_AND_WITHOUT_BUILD_ID
@pytest.mark.parametrize("is_launched", [False, True])
def test_overlayfs(tmp_path, flags, is_launched):
    need_root()
    place(build("named.c", *flags), tmp_path / "lower" / "named")
    place(other_build(*flags), tmp_path / "merged" / "named")
    (tmp_path / "top").mkdir()
    script = ("mount -t tmpfs none top && mkdir top/upper top/work && "
              "mount -t overlay none -o lowerdir=lower,upperdir=top/upper,workdir=top/work merged && "
              'exec merged/named "$@"')
    command = (*CONTAINER, "sh", "-c", script, "sh")
    if is_launched:
        stacks = record(*FAST, "--", *command, 0.6, cwd=tmp_path)
    else:
        with spinning(*command, cwd=tmp_path) as pid:
            stacks = attach(pid)
    stacks.require_chain(*DWARF_CHAIN, least=20)


def test_a_daemon_whose_user_may_not_read_its_program():
    need_root()
    with public_folder() as folder:
        program = place(build("named.c"), folder / "named")
        program.chmod(0o711)
        with spinning(*AS_NOBODY, program) as pid:
            attach(pid).require_chain(*DWARF_CHAIN, least=20)


def perf_record(folder, *command, flags=()):
    """Records with perf, whose build-ID cache goes to the folder."""
    subprocess.run([need("perf"), "record", "-q", "-e", "cpu-clock:u", "-F", "2000", "--call-graph", "dwarf",
                    *flags, "-o", folder / "perf.data", "--", *map(str, command)],
                   env=environment(HOME=folder), check=True)


def report(folder, *flags, home="/nonexistent"):
    result = run("report", folder / "perf.data", "--format", "folded", "-o", "-", *flags, env={"HOME": home})
    return Stacks.parse(result.stdout)


def test_a_recording_never_gets_the_names_of_a_later_build(tmp_path):
    program = place(build("named.c"), tmp_path / "named")
    perf_record(tmp_path, program, 0.15)
    report(tmp_path).require_chain(*DWARF_CHAIN)
    program.unlink()
    place(other_build(), program)
    require_unnamed(report(tmp_path))

    report(tmp_path, home=tmp_path).require_chain(*DWARF_CHAIN)
    place(build("named.c"), tmp_path / "tree" / program.relative_to("/"))
    report(tmp_path, "--symfs", tmp_path / "tree").require_chain(*DWARF_CHAIN)


def test_a_recording_without_build_ids_goes_by_inode_and_time(tmp_path):
    program = place(build("named.c", "-Wl,--build-id=none"), tmp_path / "named")
    perf_record(tmp_path, program, 0.15)
    report(tmp_path).require_chain(*DWARF_CHAIN)
    program.write_bytes(other_build("-Wl,--build-id=none").read_bytes())
    require_unnamed(report(tmp_path))


def test_the_vdso_of_a_recording(tmp_path):
    perf_record(tmp_path, build("stub_calls.c", "-fno-builtin"), 0.15)
    report(tmp_path).require_chain("clock_gettime", "__vdso_clock_gettime", least=10)


def test_more_programs_than_descriptors(tmp_path):
    image = build("named.c", "-Wl,--build-id=none").read_bytes()
    for number in range(420):
        (tmp_path / f"copy{number}").write_bytes(image)
        os.chmod(tmp_path / f"copy{number}", 0o755)
    stacks = record(*FAST, "--no-inline", "--", "sh", "-c", "for p in ./copy*; do $p 0.003; done",
                    cwd=tmp_path, prefix=(need("prlimit"), "--nofile=320:320"))
    assert len({stack[0] for stack in stacks.through("hot_loop")}) > 350
    assert not [frame for frame in frames_of(stacks) if re.match(r"\[copy\d+\+0x1[12]", frame)]
