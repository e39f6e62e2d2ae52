"""The tutorial in bash, and its Japanese version in PowerShell."""

import os
import sys

import pytest

import tutorial
from products import BUILT, TOOLS

SHELLS = {
    "tutorial.md": ["bash", "-c"],
    "tutorial.ja.md": [TOOLS / "powershell/bin/pwsh", "-NoProfile", "-NonInteractive", "-Command"],
}


@pytest.mark.parametrize("page", list(SHELLS))
def test_each_command_prints_what_is_shown(page, tmp_path):
    env = {**os.environ, "PATH": f"{BUILT}:{os.environ['PATH']}", "FGDB_PYTHON": sys.executable}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    tutorial.follow(page, tmp_path, lambda command: [*SHELLS[page], command], env)


def test_both_languages_have_the_same_files_and_commands():
    assert tutorial.blocks("tutorial.md") == tutorial.blocks("tutorial.ja.md")
