"""A wrapped block with the tools that the manual names: uv, the oldest and newest Python, and gdb."""

import os
import re
import sys
from pathlib import Path

import pytest

from conftest import FGDB
from products import BUILT, REPO, TOOLS, run


def commands_after(heading, page):
    section = (REPO / "docs" / page).read_text().partition(f"\n## {heading}\n")[2]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]


@pytest.mark.parametrize("version", ["3.8", "3.14"])
def test_the_specifications_steps_with_uv(version, tmp_path):
    env = {
        "PATH": f"{BUILT}:{Path(sys.executable).parent}:/usr/bin:/bin",
        "UV_PYTHON": str(TOOLS / f"python-{version}/bin/python"),
        "UV_NO_CACHE": "1",
        "UV_OFFLINE": "1",
    }
    # Once the environment is made, uv must install in that.
    steps = commands_after("The folder", "f0-specification.md").replace("uv venv", "uv venv && unset UV_PYTHON")
    printed = run("bash", "-ec", f"{steps}python --version", cwd=tmp_path, env=env)
    table = (tmp_path / "f0_make_randomvalues/output/data.csv").read_text()
    assert len(table.split()) == 11
    assert f"{table}Python {version}." in printed


def test_gdb_shows_the_line_of_a_crash(tmp_path):
    source = (REPO / "docs/examples/ramp.c").read_text()
    (tmp_path / "ramp.c").write_text(source.replace("int cancelled = 0;", "int cancelled = *(int *)NULL;"))
    run("cc", "-g", "-shared", "-fPIC", "-I", REPO / "include", "ramp.c", "-o", "libramp.so", cwd=tmp_path)
    wrap, gdb, _lldb = commands_after("Debugging", "writing-blocks.md").splitlines()
    env = {**os.environ, "PATH": f"{FGDB.parent}:{Path(sys.executable).parent}:/usr/bin:/bin"}
    printed = run("bash", "-ec", f"{wrap}\n{gdb.replace('gdb', 'gdb -batch', 1)}", cwd=tmp_path, env=env)
    assert re.search(r"#0 .*run \(request=.*\) at ramp\.c:\d+", printed)
