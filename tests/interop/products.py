"""Where the release build is, and how the tests run a program."""

import os
import subprocess
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", REPO / "target")).resolve()
BUILT = Path(os.environ.get("FGDB_BUILT", TARGET / "release"))
TOOLS = TARGET / "ci"
F0, STUB, LIBRARY = BUILT / "f0", BUILT / "fgdb-host-stub", BUILT / "libf0_plugin.so"
SEED_42 = "data\n135\n408\n452\n820\n585\n"


def run(*command, **options):
    options = options if "input" in options else {"stdin": subprocess.DEVNULL, **options}
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=1800, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
