import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", REPO / "target")).resolve() / "release"
FGDB, F0, LIBRARY = BUILT / "fgdb", BUILT / "f0", BUILT / "libf0_plugin.so"
SEED_42 = "data\n135\n408\n452\n820\n585\n"


def run(*command, **options):
    options = options if "input" in options else {"stdin": subprocess.DEVNULL, **options}
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=1800, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Store:
    """A store in a folder, driven through the command line."""

    def __init__(self, folder):
        self.folder, self.path = folder, folder / "store"
        self.env = {**os.environ, "FGDB_PYTHON": sys.executable}

    def __call__(self, *args):
        return run(FGDB, "--store", self.path, *args, cwd=self.folder, env=self.env)

    def json(self, *args):
        return [json.loads(line) for line in self("--json", *args).splitlines()]

    def add_python(self, name, body):
        (self.folder / name).mkdir()
        (self.folder / name / "func.py").write_text(
            "import argparse, os, sys, time\nfrom pathlib import Path\nparser = argparse.ArgumentParser()\n"
            "parser.add_argument('-i', nargs='+', type=Path)\nparser.add_argument('-o', type=Path)\n"
            f"args, rest = parser.parse_known_args()\n{body}\n"
        )
        self("add-block", "-f", name)

    def add_csv(self, name, text):
        (self.folder / f"{name}.csv").write_text(text)
        self("add-block", "-d", f"{name}.csv")

    def has_workers(self):
        for link in Path("/proc").glob("[0-9]*/cwd"):
            # A process may end while it is looked at.
            with suppress(OSError):
                if link.readlink() == self.path:
                    return True
        return False

    def assert_clean(self):
        wait_until(lambda: not self.has_workers() and not os.listdir(self.path / ".fgdb-staging"))
        self("verify")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)
