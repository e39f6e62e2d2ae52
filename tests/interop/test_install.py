"""Each way to install with Cargo, from a clone of the committed tree.

The products run after that clone is gone.
"""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from conftest import BUILT, REPO, SEED_42, run

CRATES = ("fgdb-block", "f0-core", "f0-plugin", "fgdb-host-stub")


def unpack(archive, folder):
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")


def install_from_git(clone, root, env):
    crates = ["fgdb-host-stub", "f0-plugin"]
    run("cargo", "install", "--locked", "--root", root / "git", "--git", clone.as_uri(), *crates, cwd=root, env=env)


def install_from_packages(clone, root, env):
    # The installs below build the packages, so Cargo need not verify them by building them too.
    packages = [f"--package={crate}" for crate in CRATES]
    run("cargo", "package", "--locked", "--no-verify", *packages, cwd=clone, env=env)
    for package in (root / "build/package").glob("*.crate"):
        unpack(package, root / "crates")
    unpacked = {crate: next((root / "crates").glob(f"{crate}-[0-9]*")) for crate in CRATES}
    patches = [f"--config=patch.crates-io.{crate}.path='{unpacked[crate]}'" for crate in CRATES[:2]]
    for crate in CRATES[2:]:
        # A package has none of the workspace's profiles, so no release build could be shared with it.
        command = ["cargo", "install", "--debug", "--root", root / "package", "--path", unpacked[crate]]
        run(*command, *patches, cwd=root, env=env)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    clone = root / "clone"
    run("git", "clone", REPO, clone)
    # With a copy of the release build, only the project's own crates are compiled again.
    (root / "build").mkdir()
    run("cp", "-a", BUILT, root / "build")
    env = {**os.environ, "CARGO_TARGET_DIR": str(root / "build")}

    install_from_git(clone, root, env)
    install_from_packages(clone, root, env)
    shutil.rmtree(clone)
    shutil.rmtree(root / "build")
    return root


@pytest.mark.parametrize("way", ["git", "package"])
def test_both_commands_run_f0(installed, tmp_path, way):
    commands = installed / way / "bin"
    assert run(commands / "f0", "-o", "out", "--seed", "42", cwd=tmp_path).endswith(SEED_42)
    assert "135, 408" in run(commands / "fgdb", "--store", "s", "run", "-e", "y=f0(seed=42)", cwd=tmp_path)


def test_each_package_has_its_readme_and_licence(installed):
    crates = list((installed / "crates").iterdir())
    assert len(crates) == len(CRATES)
    for crate in crates:
        assert (crate / "README.md").is_file()
        assert (crate / "LICENSE").is_file()


def test_the_readmes_command_shows_the_numbers():
    command = re.search(r"^cargo build --release && .*$", (REPO / "README.md").read_text(), re.MULTILINE)[0]
    assert command in (REPO / "README.ja.md").read_text()
    env = {name: value for name, value in os.environ.items() if name != "CARGO_TARGET_DIR"}
    existed = (REPO / "demo").exists()
    out = subprocess.check_output(command, shell=True, cwd=REPO, env=env, text=True)
    if not existed:
        shutil.rmtree(REPO / "demo")
    assert re.search(r"y=f0\(seed=\d+\)\ndata: (\d+, ){4}\d+\n$", out)
