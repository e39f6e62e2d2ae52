"""Builds the wheel with maturin, and the source distribution.

maturin takes the commands of one crate, which gives `fgdb`. So this first builds `f0`, the shared library and the stub,
and puts them in the folder whose files maturin installs beside it. The C header goes in another such folder.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any, Mapping

import maturin

# pyproject.toml names this folder.
DATA = Path("target/wheel-data")
HEADER = Path("include/fgdb_block.h")
# Windows has these beside a program or a library, for debuggers and linkers.
BY_PRODUCTS = (".a", ".exp", ".lib", ".pdb")
PACKAGES = ("f0-plugin", "fgdb-host-stub")
PRODUCTS = ("f0", "f0_plugin", "fgdb-host-stub")
# maturin's own source distribution would lack the two packages above, since `fgdb` depends on neither.
SOURCE_FOLDERS = ("docs", "f0-plugin", "fgdb", "fgdb-host-stub", "include", "tests")
SOURCE_FILES = ("CHANGELOG.md", "Cargo.lock", "Cargo.toml", "LICENSE", "README.ja.md", "README.md", "pyproject.toml")
NOT_SOURCE = ("__pycache__", "node_modules", "target")


def cargo_arguments(settings: Mapping[str, Any] | None) -> list[str]:
    """Those of maturin's arguments that must be the same for all crates."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    given, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    return [f"--{name}={value}" for name, value in vars(given).items() if value]


def build_products(settings: Mapping[str, Any] | None) -> list[Path]:
    command = ["cargo", "build", "--locked", "--message-format=json-render-diagnostics"]
    command += [f"--package={package}" for package in PACKAGES]
    files: list[Path] = []
    for line in subprocess.check_output(command + cargo_arguments(settings)).splitlines():
        message = json.loads(line)
        if message["reason"] == "compiler-artifact" and message["target"]["name"] in PRODUCTS:
            files += map(Path, message["filenames"])
    return [file for file in files if file.is_file() and file.suffix not in BY_PRODUCTS]


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    installed = {"scripts": build_products(config_settings), "headers": [HEADER]}
    shutil.rmtree(DATA, ignore_errors=True)
    for folder, files in installed.items():
        (DATA / folder).mkdir(parents=True)
        for file in files:
            shutil.copy(file, DATA / folder)
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def as_source(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leaves out what builds and tests have made, and the name of the user who packs."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).name in NOT_SOURCE else member


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> str:
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        dist_info = Path(folder, maturin.prepare_metadata_for_build_wheel(folder, config_settings))
        name = dist_info.stem
        with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive:
            archive.add(dist_info / "METADATA", f"{name}/PKG-INFO", filter=as_source)
            for source in SOURCE_FILES + SOURCE_FOLDERS:
                archive.add(source, f"{name}/{source}", filter=as_source)
    return f"{name}.tar.gz"
