"""Follows the tutorial as it is written, in a fresh git clone of its files.

A block whose fence names a file is saved, or for a diff applied. A `console` block is run.
"""

import re
import subprocess

from products import REPO, run


def blocks(page):
    """The language, the file's name and the text of each block that is saved or run."""
    found = re.findall(
        r"^```(\w+) ?(\S*)\n(.*?)^```", (REPO / "docs/fgdb" / page).read_text(), re.MULTILINE | re.DOTALL
    )
    return [(language, file, text) for language, file, text in found if file or language == "console"]


def pattern_of(shown):
    """Codes and times differ with each run, and `...` stands for any text."""
    pattern = re.sub(r"\b[0-9a-f]{8}\b", "[0-9a-f]{8}", re.escape(shown))
    pattern = re.sub(r"\d{4}\\-\S+?Z", "[-0-9T:]+Z", pattern)
    return pattern.replace(re.escape("..."), ".*")


def clone(page, folder, has_crlf):
    origin = folder / "origin"
    origin.mkdir()
    for language, file, text in blocks(page):
        if file and language != "diff":
            (origin / file).write_text(text)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for args in (["init"], ["add", "."], ["commit", "-m", "A study"]):
        run(*git, *args, cwd=origin)
    run(*git, "clone", f"--config=core.autocrlf={has_crlf}", origin, folder / "study")
    return folder / "study"


def follow(page, folder, words_of, env, has_crlf=False):
    """`words_of` gives the program and the arguments that run a command."""
    study = clone(page, folder, has_crlf)
    for language, file, text in blocks(page):
        if language == "diff":
            old, new = (line[1:].encode() for line in text.splitlines())
            before = (study / file).read_bytes()
            assert old in before
            (study / file).write_bytes(before.replace(old, new))
        elif not file:
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, shown = step.split("\n", 1)
                streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                done = subprocess.run(words_of(command), cwd=study, env=env, text=True, **streams)
                assert done.returncode == 0, done.stdout
                assert re.fullmatch(pattern_of(shown), done.stdout, re.DOTALL), f"{command}\n{done.stdout}"
    assert (study / ".fgdb").is_dir() and ".fgdb" not in run("git", "status", "--short", cwd=study)
