"""The release archive for Linux, here and on a system with glibc 2.17."""

import shutil
import sys

import pytest

from conftest import build_release
from products import REPO, SEED_42, run


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linux")
    shutil.unpack_archive(build_release().archive, folder, filter="data")
    (root,) = folder.iterdir()
    return root


def test_it_has_the_commands_the_library_the_header_and_the_block_folder(release, tmp_path):
    run(release / "bin/f0", "-o", tmp_path / "f0", "--seed", "42")
    run("cc", "-I", release / "include", REPO / "docs/examples/host.c", "-o", tmp_path / "host", "-ldl")
    run(tmp_path / "host", release / "lib/libf0_plugin.so", tmp_path / "c", "seed", "42")
    run(sys.executable, release / "f0/func.py", "-o", tmp_path / "python", "--seed", "42")
    for folder in ("f0", "c", "python"):
        assert (tmp_path / folder / "data.csv").read_text() == SEED_42
    assert "135, 408" in run(release / "bin/fgdb", "--store", tmp_path / "s", "run", "-e", "y=f0(seed=42)")


def test_it_runs_where_glibc_2_17_is_the_only_c_library(release, tmp_path):
    assert release.name.endswith("-glibc2.17")
    sysroot = run("bash", "-c", "source .ci/tools.sh && old_linux", cwd=REPO).strip()
    root = tmp_path / "root"
    shutil.copytree(release, root)
    for folder in ("lib64", "usr", "proc", "dev", "tmp"):
        (root / folder).mkdir()
    script = f"""
        set -e
        mount --bind {sysroot}/lib64 lib64; mount --bind {sysroot}/usr usr
        mount --rbind /proc proc; mount --rbind /dev dev
        old() {{ TMPDIR=/tmp "$(command -v chroot)" . "$@"; }}
        old /lib64/libc.so.6 | head -1
        old /bin/f0 -o out --seed 42
        old /bin/fgdb-host-stub run -f lib/libf0_plugin.so -e 'stub=f0(seed=42)'
        old /bin/fgdb --store s run -f lib/libf0_plugin.so -e 'y=f0(n=3000000, seed=42)'
        old /bin/fgdb --store s run -f builtin:f0 -e 'z=f0(seed=42)'
        for command in 'replay y' verify graph 'check lib/libf0_plugin.so'; do old /bin/fgdb --store s $command; done
    """
    out = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, cwd=root)
    assert "version 2.17" in out.splitlines()[0]
    for expected in (SEED_42, "stub=f0(seed=42)\n/fgdb-blocks/", "data: 135, 408", "identical", "all as stored"):
        assert expected in out
    assert "identical" in run(release / "bin/fgdb", "--store", root / "s", "replay", "y")
