"""Runs the `fgdb` command with `--json`."""

from __future__ import annotations

import codecs
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO

from fgdb._error import Error
from fgdb._installed import installed_file

POLL_SECONDS = 0.1
# An interrupted block has three seconds to tidy up.
STOP_SECONDS = 4
# With these, the last line on stderr is an object that describes the failure.
FAILURE_STATUSES = (1, 2)


class Printed:
    """What the command prints on stderr. It is passed on as it comes, since a notebook would not show it."""

    def __init__(self, file: BinaryIO, is_quiet: bool) -> None:
        self.file = file
        self.is_quiet = is_quiet
        self.decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self.held = ""

    def show_new(self) -> None:
        """Holds back a last line that may be the object of a failure."""
        text = self.held + self.decoder.decode(self.file.read())
        last_line = text[text.rfind("\n", 0, -1) + 1 :]
        self.held = last_line if last_line.startswith("{") else ""
        self.show(text[: len(text) - len(self.held)])

    def show(self, text: str) -> None:
        if text and not self.is_quiet:
            print(text, end="", file=sys.stderr, flush=True)

    def finish(self, status: int) -> None:
        """Shows the rest, and raises the failure with which the command has ended, if any."""
        self.show_new()
        if status in FAILURE_STATUSES and self.held:
            failure = json.loads(self.held)
            raise Error(failure["error"], failure["hint"], failure["kind"])
        self.show(self.held)
        if status != 0:
            raise Error(f"fgdb ended with the status {status}")


def locate_store(named: str | os.PathLike[str] | None) -> Path:
    """The store that the command would use, or else the one that `fgdb init` would make."""
    (line,) = call(None if named is None else Path(named).absolute(), "__locate")
    return Path(line["path"])


def call(store: Path | None, *arguments: str, is_quiet: bool = False, stdin: str = "") -> list[dict[str, Any]]:
    """Returns the objects that the command prints. Python blocks get this interpreter by default."""
    naming = [] if store is None else [f"--store={store}"]
    command = [str(installed_file("fgdb", "fgdb.exe")), *naming, "--json", *arguments]
    env = {**os.environ, "FGDB_PYTHON": os.environ.get("FGDB_PYTHON") or sys.executable}
    # Python sets this for itself where no locale is chosen. Steps would see another locale than from the shell.
    if sys.flags.utf8_mode and env.get("LC_CTYPE") == "C.UTF-8" and env.get("LANG", "C") in ("", "C", "POSIX"):
        del env["LC_CTYPE"]
    # Files never fill up as pipes do, and a wait for a pipe cannot be interrupted on Windows.
    with tempfile.TemporaryDirectory() as folder:
        out_path = Path(folder, "out")
        err_path = Path(folder, "err")
        in_path = Path(folder, "in")
        in_path.write_bytes(stdin.encode())
        with in_path.open("rb") as given, out_path.open("wb") as out, err_path.open("wb") as err:
            process = subprocess.Popen(command, stdin=given, stdout=out, stderr=err, env=env)
        with err_path.open("rb") as err_reader:
            printed = Printed(err_reader, is_quiet)
            try:
                while not has_ended(process, POLL_SECONDS):
                    printed.show_new()
            except BaseException:
                stop(process)
                raise
            printed.finish(process.returncode)
        return [json.loads(line) for line in out_path.read_bytes().splitlines()]


def has_ended(process: subprocess.Popen[bytes], seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def stop(process: subprocess.Popen[bytes]) -> None:
    """Lets the command stop in good order if it can. The store is whole either way."""
    try:
        if sys.platform != "win32":
            # The command may have had the same Ctrl-C. It would take a second one as "at once", but not this signal.
            process.send_signal(signal.SIGHUP)
        has_ended(process, STOP_SECONDS)
    finally:
        process.kill()
        process.wait()
