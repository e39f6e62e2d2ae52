"""Builds the wheel with maturin.

maturin takes the commands of one crate, which gives `fgdb`. So this first builds `f0` and the shared library, and puts
them in the folder whose files maturin installs beside it. The C header goes in another such folder.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any, Mapping

import maturin

# pyproject.toml names this folder.
DATA = Path("target/wheel-data")
HEADER = Path("include/fgdb_block.h")
# Windows has these beside a program or a library, for debuggers and linkers.
BY_PRODUCTS = (".a", ".exp", ".lib", ".pdb")


def cargo_arguments(settings: Mapping[str, Any] | None) -> list[str]:
    """Those of maturin's arguments that must be the same for both crates."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    given, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    return [f"--{name}={value}" for name, value in vars(given).items() if value]


def build_f0(settings: Mapping[str, Any] | None) -> list[Path]:
    command = ["cargo", "build", "--locked", "--package=f0-plugin", "--message-format=json-render-diagnostics"]
    files: list[Path] = []
    for line in subprocess.check_output(command + cargo_arguments(settings)).splitlines():
        message = json.loads(line)
        if message["reason"] == "compiler-artifact" and message["target"]["name"] in ("f0", "f0_plugin"):
            files += map(Path, message["filenames"])
    return [file for file in files if file.is_file() and file.suffix not in BY_PRODUCTS]


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    installed = {"scripts": build_f0(config_settings), "headers": [HEADER]}
    shutil.rmtree(DATA, ignore_errors=True)
    for folder, files in installed.items():
        (DATA / folder).mkdir(parents=True)
        for file in files:
            shutil.copy(file, DATA / folder)
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
