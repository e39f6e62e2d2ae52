"""The Windows archive under Wine. The test_windows files use these fixtures."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import Store, build_release
from products import REPO, run

WINE = REPO / ".ci/wine"


def windows_path(path):
    """Wine shows the root folder as the drive Z."""
    return "Z:" + str(path).replace("/", "\\")


def compile_dll(source, output, *flags):
    warnings = ["-Wall", "-Wextra", "-Werror"]
    run("x86_64-w64-mingw32-gcc", *warnings, "-shared", "-I", REPO / "include", REPO / source, *flags, "-o", output)
    return output


def faulty_dll(folder, fault, *flags):
    defines = [f"-DFAULT={fault}", f"-DFAULT_{fault}"]
    return compile_dll("tests/fixtures/native/faulty.c", folder / f"{fault}.dll", *defines, *flags)


class WindowsStore(Store):
    """A store that fgdb.exe drives."""

    def __init__(self, folder, release):
        super().__init__(folder)
        self.release = release
        self.env = {name: value for name, value in os.environ.items() if name != "FGDB_PYTHON"}

    def command(self, *args):
        return [WINE, self.release / "bin/fgdb.exe", "--store", windows_path(self.path), *args]

    def program(self, *args):
        """Runs another Windows program in the same folder."""
        return run(WINE, *args, cwd=self.folder, env=self.env)


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    shutil.unpack_archive(build_release("x86_64-pc-windows-gnu").archive, folder)
    (root,) = folder.iterdir()
    # While one program runs, Wine's own services stay up, and hold none of a test's pipes.
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([WINE, "cmd"], stdin=subprocess.PIPE, cwd=folder, **quiet):
        subprocess.run([WINE, "cmd", "/c", "exit"], stdin=subprocess.DEVNULL, check=True, **quiet)
        yield root


@pytest.fixture
def windows(release):
    # The path is short, unlike those of pytest, and Japanese, like those of most users.
    with tempfile.TemporaryDirectory(prefix="研究 ") as folder:
        yield WindowsStore(Path(folder), release)
