"""The tutorial, as it is written: in bash, and its Japanese version in PowerShell.

A block whose fence names a file is saved, or for a diff applied. A `console` block is run.
"""

import os
import re
import subprocess
import sys

import pytest

from conftest import BUILT, REPO, TOOLS

SHELLS = {
    "tutorial.md": ["bash", "-c"],
    "tutorial.ja.md": [TOOLS / "powershell/bin/pwsh", "-NoProfile", "-NonInteractive", "-Command"],
}


def blocks(page):
    """The language, the file's name and the text of each block that is saved or run."""
    found = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (REPO / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    return [(language, file, text) for language, file, text in found if file or language == "console"]


def pattern_of(shown, folder):
    """Codes and times differ with each run, and `...` stands for any text."""
    pattern = re.escape(shown.replace("/home/you/study", str(folder)))
    pattern = re.sub(r"\b[0-9a-f]{8}\b", "[0-9a-f]{8}", pattern)
    pattern = re.sub(r"\d{4}\\-\S+?Z", "[-0-9T:]+Z", pattern)
    return pattern.replace(re.escape("..."), ".*")


@pytest.mark.parametrize("page", list(SHELLS))
def test_each_command_prints_what_is_shown(page, tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    env = {**os.environ, "PATH": f"{BUILT}:{os.environ['PATH']}", "FGDB_PYTHON": sys.executable}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    for language, file, text in blocks(page):
        if language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            before = (folder / file).read_text()
            assert old in before
            (folder / file).write_text(before.replace(old, new))
        elif file:
            (folder / file).write_text(text)
        else:
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, shown = step.split("\n", 1)
                streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                done = subprocess.run([*SHELLS[page], command], cwd=folder, env=env, text=True, **streams)
                assert done.returncode == 0, done.stdout
                assert re.fullmatch(pattern_of(shown, folder), done.stdout, re.DOTALL), f"{command}\n{done.stdout}"
    assert (folder / "figure1.png").read_bytes().startswith(b"\x89PNG")


def test_both_languages_have_the_same_files_and_commands():
    assert blocks("tutorial.md") == blocks("tutorial.ja.md")
