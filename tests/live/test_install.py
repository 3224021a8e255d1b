"""The release tarball builds, installs outside the checkout, and profiles a program."""

import os
import subprocess

import pytest

from support.product import PLAIN_BUILD, SOURCE, Stacks, environment
from support.workloads import build


def shell(script, folder):
    result = subprocess.run(["sh", "-ec", script], cwd=folder, env=environment(), text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    assert result.returncode == 0, result.stdout[-4000:]
    return result.stdout


@pytest.mark.timeout(900)
def test_installed_from_the_tarball_without_debuginfod(tmp_path):
    shell(f"make -s -C {PLAIN_BUILD} dist; tar -xf {PLAIN_BUILD}/tui-top-*.tar.gz; mv tui-top-* source", tmp_path)
    shell(f"""mkdir build; cd build
              ../source/configure -q --prefix={tmp_path}/prefix --without-debuginfod --enable-werror \
                  --disable-dependency-tracking CFLAGS=-O0
              make -s -j{os.cpu_count()} install; cd ..; chmod -R u+w source; rm -r source build""", tmp_path)

    shell(f"prefix/bin/tui-top record -F 2000 -o out.folded -- {build('split.c')}", tmp_path)
    Stacks.parse((tmp_path / "out.folded").read_text()).require_chain("main", "common", "three_quarters")
    share = tmp_path / "prefix/share"
    assert {page.name for page in share.glob("man/man1/*")} == {page.name for page in SOURCE.glob("doc/man/*.1")}
    assert (share / "bash-completion/completions/tui-top").exists()
    assert (share / "zsh/site-functions/_tui-top").exists()


def test_configure_names_each_missing_library_and_its_package(tmp_path):
    output = shell(f"PKG_CONFIG_LIBDIR={tmp_path} {SOURCE}/configure -q || echo status $?", tmp_path)
    assert "status 1" in output
    for library, package in [("ncursesw", "libncurses-dev"), ("libdw", "libdw-dev"), ("libzstd", "libzstd-dev")]:
        assert any(library in line and package in line for line in output.splitlines()), output
