"""Each way to install from source, with a clone of the committed tree.

The products run after that clone is gone. They are debug builds, which share dependencies with `cargo test`.
"""

import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from products import BUILT, REPO, SEED_42, TARGET, run

CRATES = ("fgdb-block", "f0-core", "fgdb-loader", "fgdb-store", "f0-plugin", "fgdb-host-stub", "fgdb-host")
LIBRARIES, PROGRAMS = CRATES[:4], CRATES[4:]
DEBUG_BUILD = "--config-settings=maturin.build-args=--profile=dev"


def unpack(archive, folder):
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")


def install_from_git(clone, root, env):
    command = ["cargo", "install", "--debug", "--locked", "--root", root / "git", "--git", clone.as_uri()]
    run(*command, *PROGRAMS, cwd=root, env=env)


def install_by_pip(clone, root, env):
    run(sys.executable, "-m", "venv", root / "pip")
    run(root / "pip/bin/pip", "install", DEBUG_BUILD, f"git+{clone.as_uri()}", cwd=root, env=env)


def install_from_sdist(clone, root, env):
    (clone / "fgdb/python/__pycache__").mkdir(exist_ok=True)
    run(sys.executable, "-m", "uv", "build", "--sdist", "--out-dir", root / "dist", cwd=clone, env=env)
    run(sys.executable, "-m", "venv", root / "sdist")
    (sdist,) = (root / "dist").glob("*.tar.gz")
    run(root / "sdist/bin/pip", "install", DEBUG_BUILD, sdist, cwd=root, env=env)


def install_from_packages(clone, root, env):
    # The installs below build the packages, so Cargo need not verify them by building them too.
    tests = ["--exclude=fgdb-tests", "--exclude=fgdb-host-tests"]
    run("cargo", "package", "--locked", "--no-verify", "--workspace", *tests, cwd=clone, env=env)
    for package in (root / "build/package").glob("*.crate"):
        unpack(package, root / "crates")
    unpacked = {crate: next((root / "crates").glob(f"{crate}-[0-9]*")) for crate in CRATES}
    patches = [f"--config=patch.crates-io.{crate}.path='{unpacked[crate]}'" for crate in LIBRARIES]
    for crate in PROGRAMS:
        # The package's lock file expects our libraries in the registry. Ours gives the versions that are built already.
        shutil.copy(clone / "Cargo.lock", unpacked[crate])
        run("cargo", "update", "--workspace", *patches, cwd=unpacked[crate], env=env)
        command = ["cargo", "install", "--debug", "--locked", "--root", root / "package", "--path", unpacked[crate]]
        run(*command, *patches, cwd=root, env=env)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    clone = root / "clone"
    run("git", "clone", REPO, clone)
    # With a copy of the debug build, little but the project's own crates is compiled again.
    (root / "build/debug").mkdir(parents=True)
    parts = [TARGET / "debug" / name for name in (".fingerprint", "build", "deps")]
    run("cp", "-a", *parts, root / "build/debug")
    # Cargo never checks the sources of a git checkout for changes, so it would take an old build of ours.
    for crate in CRATES:
        for fingerprint in (root / "build/debug/.fingerprint").glob(f"{crate}-*"):
            shutil.rmtree(fingerprint)
    # A package has no profile of its own. Like ours, this builds its dependencies without debug information.
    env = {**os.environ, "CARGO_TARGET_DIR": str(root / "build"), "CARGO_PROFILE_DEV_DEBUG": "false"}

    install_from_git(clone, root, env)
    install_by_pip(clone, root, env)
    install_from_packages(clone, root, env)
    install_from_sdist(clone, root, env)
    shutil.rmtree(clone)
    shutil.rmtree(root / "build")
    return root


@pytest.mark.parametrize("way", ["git", "package", "pip", "sdist"])
def test_each_command_runs_f0(installed, tmp_path, way):
    commands = installed / way / "bin"
    assert run(commands / "f0", "-o", "out", "--seed", "42", cwd=tmp_path).endswith(SEED_42)
    assert "135, 408" in run(commands / "fgdb", "--store", "s", "run", "-e", "y=f0(seed=42)", cwd=tmp_path)
    # Cargo installs no library.
    library = (commands if way in ("pip", "sdist") else installed / "pip/bin") / "libf0_plugin.so"
    printed = run(commands / "fgdb-host-stub", "run", "-f", library, "-e", "y=f0(seed=42)", cwd=tmp_path)
    assert Path(printed.splitlines()[-1], "data.csv").read_text() == SEED_42


def test_the_sdist_has_its_metadata_and_nothing_that_was_built(installed):
    with tarfile.open(installed / "dist/fgdb-1.0.0.tar.gz") as files:
        assert b"\nName: fgdb\n" in files.extractfile("fgdb-1.0.0/PKG-INFO").read()
        assert not [name for name in files.getnames() if {"__pycache__", "target"} & set(name.split("/"))]


def test_pip_installs_the_library_and_the_module_too(installed, tmp_path):
    run(installed / "pip/bin/fgdb", "wrap", "f0", "-o", "f0", cwd=tmp_path)
    script = "import fgdb; print(fgdb.Store('s').run('y=f0(seed=42)')[0].params)"
    assert run(installed / "pip/bin/python", "-c", script, cwd=tmp_path) == "{'seed': '42'}\n"


def test_each_package_has_its_readme_and_licence(installed):
    crates = list((installed / "crates").iterdir())
    assert len(crates) == len(CRATES)
    for crate in crates:
        assert (crate / "README.md").is_file()
        assert (crate / "LICENSE").is_file()


@pytest.mark.parametrize("readme", ["README.md", "README.ja.md"])
def test_the_readmes_operations_run(readme, tmp_path):
    commands = re.search(r"```sh\n(fgdb init\n.*?)```", (REPO / readme).read_text(), re.DOTALL)[1]
    shutil.copytree(REPO / "docs/examples/double", tmp_path / "docs/examples/double")
    env = {**os.environ, "PATH": f"{BUILT}:{os.environ['PATH']}"}
    assert "270, 816, 904" in run("bash", "-ec", commands, cwd=tmp_path, env=env)


def test_the_readmes_first_command_and_its_stub_commands_run(tmp_path):
    readme = (REPO / "README.md").read_text()
    first = re.search(r"^cargo build --release .*$", readme, re.MULTILINE)[0]
    assert first in (REPO / "README.ja.md").read_text()
    build, start = first.split(" && ")
    env = {**os.environ, "CARGO_TARGET_DIR": str(tmp_path / "target")}
    run("bash", "-ec", build, cwd=REPO, env=env)
    line, folder = run("bash", "-ec", start, cwd=tmp_path).splitlines()
    assert re.fullmatch(r"y=f0\(seed=\d+\)", line)
    assert re.fullmatch(r"data\n(\d+\n){5}", Path(folder, "data.csv").read_text())
    assert not (tmp_path / "target/release/fgdb").exists()

    commands = re.search(r"```sh\n(fgdb-host-stub .*?)```", readme, re.DOTALL)[1]
    env["PATH"] = f"{tmp_path}/target/release:{env['PATH']}"
    assert run("bash", "-ec", commands, cwd=tmp_path, env=env).count('[label="f0"]') == 2
