"""Each way to install from source, with a clone of the committed tree.

The products run after that clone is gone. They are debug builds, which share dependencies with `cargo test`.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from products import BUILT, REPO, SEED_42, run

CRATES = ("fgdb-block", "f0-core", "fgdb-loader", "fgdb-store", "f0-plugin", "fgdb-host-stub")


def unpack(archive, folder):
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")


def install_from_git(clone, root, env):
    crates = ["fgdb-host-stub", "f0-plugin"]
    command = ["cargo", "install", "--debug", "--locked", "--root", root / "git", "--git", clone.as_uri()]
    run(*command, *crates, cwd=root, env=env)


def install_by_pip(clone, root, env):
    run(sys.executable, "-m", "venv", root / "pip")
    settings = "--config-settings=maturin.build-args=--profile=dev"
    run(root / "pip/bin/pip", "install", settings, f"git+{clone.as_uri()}", cwd=root, env=env)


def install_from_packages(clone, root, env):
    # The installs below build the packages, so Cargo need not verify them by building them too.
    run("cargo", "package", "--locked", "--no-verify", "--workspace", "--exclude=fgdb-tests", cwd=clone, env=env)
    for package in (root / "build/package").glob("*.crate"):
        unpack(package, root / "crates")
    unpacked = {crate: next((root / "crates").glob(f"{crate}-[0-9]*")) for crate in CRATES}
    patches = [f"--config=patch.crates-io.{crate}.path='{unpacked[crate]}'" for crate in CRATES[:-2]]
    for crate in CRATES[-2:]:
        command = ["cargo", "install", "--debug", "--root", root / "package", "--path", unpacked[crate]]
        run(*command, *patches, cwd=root, env=env)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    clone = root / "clone"
    run("git", "clone", REPO, clone)
    # With a copy of the debug build, little but the project's own crates is compiled again.
    (root / "build/debug").mkdir(parents=True)
    parts = [BUILT.with_name("debug") / name for name in (".fingerprint", "build", "deps")]
    run("cp", "-a", *parts, root / "build/debug")
    env = {**os.environ, "CARGO_TARGET_DIR": str(root / "build")}

    install_from_git(clone, root, env)
    install_by_pip(clone, root, env)
    install_from_packages(clone, root, env)
    shutil.rmtree(clone)
    shutil.rmtree(root / "build")
    return root


@pytest.mark.parametrize("way", ["git", "package", "pip"])
def test_both_commands_run_f0(installed, tmp_path, way):
    commands = installed / way / "bin"
    assert run(commands / "f0", "-o", "out", "--seed", "42", cwd=tmp_path).endswith(SEED_42)
    assert "135, 408" in run(commands / "fgdb", "--store", "s", "run", "-e", "y=f0(seed=42)", cwd=tmp_path)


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


def test_the_readmes_command_shows_the_numbers():
    command = re.search(r"^cargo build --release && .*$", (REPO / "README.md").read_text(), re.MULTILINE)[0]
    assert command in (REPO / "README.ja.md").read_text()
    env = {name: value for name, value in os.environ.items() if name != "CARGO_TARGET_DIR"}
    existed = (REPO / "demo").exists()
    out = subprocess.check_output(command, shell=True, cwd=REPO, env=env, text=True)
    if not existed:
        shutil.rmtree(REPO / "demo")
    assert re.search(r"y=f0\(seed=\d+\)\ndata: (\d+, ){4}\d+\n$", out)
