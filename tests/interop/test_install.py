"""Each way to install, from a clone of the committed tree. The products run after that clone and its build are gone."""

import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from conftest import REPO, SEED_42, run

CRATES = ("fgdb-block", "f0-core", "f0-plugin", "fgdb-host-stub")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    clone, build = root / "clone", root / "build"
    run("git", "clone", REPO, clone)
    env = {**os.environ, "CARGO_TARGET_DIR": str(build)}

    (archive,) = run(clone / ".ci/release", env=env).splitlines()
    with tarfile.open(archive) as files:
        files.extractall(root / "archive", filter="data")

    run(
        "cargo",
        "install",
        "--locked",
        "--root",
        root / "git",
        "--git",
        clone.as_uri(),
        "fgdb-host-stub",
        "f0-plugin",
        cwd=root,
        env=env,
    )

    run("cargo", "package", "--locked", *(f"--package={crate}" for crate in CRATES), cwd=clone, env=env)
    for package in (build / "package").glob("*.crate"):
        with tarfile.open(package) as files:
            files.extractall(root / "crates", filter="data")
    unpacked = {crate: next((root / "crates").glob(f"{crate}-[0-9]*")) for crate in CRATES}
    shutil.rmtree(clone)
    patches = [f"--config=patch.crates-io.{crate}.path='{unpacked[crate]}'" for crate in CRATES[:2]]
    for crate in CRATES[2:]:
        run("cargo", "install", "--root", root / "package", "--path", unpacked[crate], *patches, cwd=root, env=env)
    shutil.rmtree(build)
    return root


def release(installed):
    return next((installed / "archive").iterdir())


@pytest.mark.parametrize("way", ["git", "package", "archive"])
def test_both_commands_run_f0(installed, tmp_path, way):
    commands = (release(installed) if way == "archive" else installed / way) / "bin"
    assert run(commands / "f0", "-o", "out", "--seed", "42", cwd=tmp_path).endswith(SEED_42)
    assert "135, 408" in run(commands / "fgdb", "--store", "s", "run", "-e", "y=f0(seed=42)", cwd=tmp_path)


def test_each_package_has_its_readme_and_licence(installed):
    assert [
        [(crate / name).is_file() for name in ("README.md", "LICENSE")] for crate in (installed / "crates").iterdir()
    ] == [[True, True]] * 4


def test_the_archive_has_the_library_the_header_and_the_block_folder(installed, tmp_path):
    root = release(installed)
    run("cc", "-I", root / "include", REPO / "docs/examples/host.c", "-o", tmp_path / "host", "-ldl")
    run(tmp_path / "host", root / "lib/libf0_plugin.so", tmp_path / "c", "seed", "42")
    run(sys.executable, root / "f0/func.py", "-o", tmp_path / "python", "--seed", "42")
    assert [(tmp_path / folder / "data.csv").read_text() for folder in ("c", "python")] == [SEED_42] * 2


def test_the_archive_states_its_glibc_floor(installed):
    root = release(installed)
    needs = run("objdump", "-p", root / "bin/fgdb", root / "bin/f0", root / "lib/libf0_plugin.so")
    floor = max(int(minor) for minor in re.findall(r" 0x00 \d+ GLIBC_2\.(\d+)", needs))
    assert root.name.endswith(f"-glibc2.{floor}")


def test_the_readmes_command_shows_the_numbers():
    command = re.search(r"^cargo build --release && .*$", (REPO / "README.md").read_text(), re.MULTILINE)[0]
    assert command in (REPO / "README.ja.md").read_text()
    env = {name: value for name, value in os.environ.items() if name != "CARGO_TARGET_DIR"}
    existed = (REPO / "demo").exists()
    out = subprocess.check_output(command, shell=True, cwd=REPO, env=env, text=True)
    if not existed:
        shutil.rmtree(REPO / "demo")
    assert re.search(r"y=f0\(seed=\d+\)\ndata: (\d+, ){4}\d+\n$", out)
