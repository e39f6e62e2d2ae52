import functools
import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

from products import BUILT, REPO, TARGET, run

FGDB = BUILT / "fgdb"
FIXTURES = REPO / "fgdb/tests/fixtures"
BLOCK_HEAD = """\
import argparse, os, subprocess, sys, time
from pathlib import Path
parser = argparse.ArgumentParser()
parser.add_argument('-i', nargs='+', type=Path)
parser.add_argument('-o', type=Path)
args, rest = parser.parse_known_args()
home = args.o.resolve().parents[2]
"""


def pytest_configure():
    """Under `nohup` or in the background, children inherit ignored signals. They never inherit a handler."""
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


class Release(NamedTuple):
    wheel: Path
    archive: Path


@functools.cache
def build_release(*target):
    """Builds the wheel and the archive, or finds that their programs are up to date."""
    # The Windows tests may run beside the others, and two wheels cannot be built at once.
    printed = run("flock", "--close", TARGET / "wheel.lock", REPO / ".ci/release", *target)
    wheel, archive = printed.splitlines()[-2:]
    return Release(Path(wheel), Path(archive))


def preloadable(name, folder, *flags):
    """Builds a library of tests/fixtures/native for LD_PRELOAD."""
    source = FIXTURES / f"native/{name}.c"
    run("cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", *flags, source, "-o", folder / f"{name}.so")
    return folder / f"{name}.so"


def on_a_terminal(*command, **options):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    env = {**os.environ, "TERM": "xterm", **options.pop("env", {})}
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env, **options)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while more := os.read(ours, 4096):
            shown += more
    assert process.wait() == 0
    return shown.decode()


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Store:
    """A store in a folder, driven through the command line."""

    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "store"
        self.env = {**os.environ, "FGDB_PYTHON": sys.executable}

    def command(self, *args):
        return [FGDB, "--store", self.path, *args]

    def __call__(self, *args):
        return run(*self.command(*args), cwd=self.folder, env=self.env)

    def start(self, *args):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(self.command(*args), cwd=self.folder, env=self.env, text=True, **pipes)

    def stderr(self, *args, status):
        """What a command that must exit with `status` prints there."""
        with self.start(*args) as process:
            _, err = process.communicate(timeout=600)
        assert process.returncode == status, err
        return err

    def fails(self, *args):
        return self.stderr(*args, status=1)

    def json(self, *args):
        return [json.loads(line) for line in self("--json", *args).splitlines()]

    def write_python(self, name, body):
        (self.folder / name).mkdir()
        (self.folder / name / "func.py").write_text(f"{BLOCK_HEAD}{dedent(body)}\n")

    def add_python(self, name, body):
        self.write_python(name, body)
        self("add-block", "-f", name)

    def add_csv(self, name, text):
        (self.folder / f"{name}.csv").write_text(text)
        self("add-block", "-d", f"{name}.csv")

    def workers(self):
        """The folders in /proc of the processes that work in the store."""
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            # A process may end while it is looked at.
            with suppress(OSError):
                if link.readlink().is_relative_to(self.path):
                    found.append(link.parent)
        return found

    def assert_clean(self):
        wait_until(lambda: not self.workers() and not os.listdir(self.path / ".fgdb-staging"))
        self("verify")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)
