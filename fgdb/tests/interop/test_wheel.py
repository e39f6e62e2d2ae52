"""The wheel for Linux, installed outside the checkout and with no Rust on the PATH."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from conftest import BLOCK_HEAD, build_release
from products import REPO, SEED_42, TOOLS, run

BIN = Path(sys.executable).parent
WITHOUT_RUST = {"PATH": "/usr/bin:/bin", "UV_NO_CACHE": "1", "UV_OFFLINE": "1"}
PREFIX_BLOCK = BLOCK_HEAD + "(args.o / 'data.csv').write_text(sys.prefix)"


def install_by_pip(python, venv, wheel):
    run(python, "-m", "venv", venv, env=WITHOUT_RUST)
    run(venv / "bin/pip", "install", "--no-index", wheel, env=WITHOUT_RUST)


def install_by_uv(python, venv, wheel):
    run(BIN / "uv", "venv", "--python", python, venv, cwd=venv.parent, env=WITHOUT_RUST)
    run(BIN / "uv", "pip", "install", "--python", venv, wheel, cwd=venv.parent, env=WITHOUT_RUST)


@pytest.mark.parametrize(("install", "version"), [(install_by_pip, "3.8"), (install_by_uv, "3.14")])
def test_it_gives_the_commands_the_library_and_the_module(install, version, tmp_path):
    assert not shutil.which("cargo", path=WITHOUT_RUST["PATH"])
    venv = tmp_path / "仮想 環境"
    install(TOOLS / f"python-{version}/bin/python", venv, build_release().wheel)

    def call(program, *args, **env):
        return run(venv / "bin" / program, *args, cwd=tmp_path, env={**WITHOUT_RUST, **env})

    assert "data: 135, 408" in call("fgdb", "--store", "s", "run", "-e", "y=f0(seed=42)")
    assert call("f0", "-o", "direct", "--seed", "42").endswith(SEED_42)
    printed = call("fgdb-host-stub", "run", "-f", venv / "bin/libf0_plugin.so", "-e", "y=f0(seed=42)")
    assert (tmp_path / printed.splitlines()[-1] / "data.csv").read_text() == SEED_42
    call("fgdb", "wrap", "f0", "-o", "f0")
    call("python", "f0/func.py", "-o", "out", "-n", "10", "--seed", "42")
    assert (tmp_path / "out/data.csv").read_text().startswith(SEED_42)
    script = "import fgdb; store = fgdb.Store('s'); store.run('z=f0(n=3)'); print(store['z'].params['n'])"
    assert call("python", "-c", script) == "3\n"

    include = call("python", "-c", "import fgdb; print(fgdb.include_dir(), end='')")
    run("cc", "-shared", "-fPIC", "-I", include, REPO / "docs/examples/ramp.c", "-o", tmp_path / "libramp.so")
    script = "import fgdb; fgdb.load('f0').run('loaded', seed=42); fgdb.load('libramp.so').run('ramp', n=2)"
    call("python", "-c", script)
    assert (tmp_path / "loaded/data.csv").read_text() == SEED_42
    assert (tmp_path / "ramp/data.csv").read_text() == "data\n1\n2\n"

    # The environment is not activated, and the PATH has another Python.
    (tmp_path / "prefix.py").write_text(PREFIX_BLOCK)
    for expected, env in ((venv, {}), (sys.prefix, {"FGDB_PYTHON": sys.executable})):
        call("fgdb", "--store", "s", "run", "-f", "prefix.py", "-e", "p=prefix()", **env)
        assert call("fgdb", "--store", "s", "cat", "p") == str(expected)


def test_uv_installs_it_as_a_tool(tmp_path):
    env = {**WITHOUT_RUST, "UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    run(BIN / "uv", "tool", "install", "--python", sys.executable, build_release().wheel, cwd=tmp_path, env=env)
    run(tmp_path / "bin/fgdb", "wrap", "f0", "-o", "f0", cwd=tmp_path, env=env)
    assert "135, 408" in run(tmp_path / "bin/fgdb", "--store", "s", "run", "-e", "y=f0(seed=42)", cwd=tmp_path, env=env)

    # Steps get the project's environment, and not the tool's own.
    run(BIN / "uv", "venv", "--python", sys.executable, cwd=tmp_path, env=env)
    (tmp_path / "prefix.py").write_text(PREFIX_BLOCK)
    run(tmp_path / "bin/fgdb", "--store", "s", "run", "-f", "prefix.py", "-e", "p=prefix()", cwd=tmp_path, env=env)
    assert run(tmp_path / "bin/fgdb", "cat", "p", cwd=tmp_path / "s", env=env) == str(tmp_path / ".venv")


@pytest.mark.parametrize("start", [["tool", "run", "--from"], ["run", "--with"]])
def test_steps_get_the_projects_environment_and_not_a_temporary_one_of_uv(start, tmp_path):
    env = {"PATH": WITHOUT_RUST["PATH"], "UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "cache")}
    env["UV_PYTHON"] = sys.executable
    run(BIN / "uv", "init", "--bare", "--name", "study", cwd=tmp_path, env=env)
    run(BIN / "uv", "sync", cwd=tmp_path, env=env)
    (tmp_path / "prefix.py").write_text(PREFIX_BLOCK)
    fgdb = [BIN / "uv", *start, build_release().wheel, "fgdb", "--store", "s"]
    run(*fgdb, "run", "-f", "prefix.py", "-e", "p=prefix()", cwd=tmp_path, env=env)
    assert run(*fgdb, "cat", "p", cwd=tmp_path, env=env) == str(tmp_path / ".venv")


def test_it_needs_only_glibc_2_17_and_has_no_extension_or_dependency():
    wheel = build_release().wheel
    assert "-py3-none-" in wheel.name
    assert "manylinux_2_17_x86_64" in wheel.name
    report = " ".join(run(BIN / "auditwheel", "show", wheel).split())
    assert 'is consistent with the following platform tag: "manylinux_2_17_x86_64"' in report
    with zipfile.ZipFile(wheel) as files:
        names = files.namelist()
        (metadata,) = (files.read(name).decode() for name in names if name.endswith("/METADATA"))
    assert "Requires-Dist" not in metadata
    assert "Requires-Python: >=3.8" in metadata
    assert {name for name in names if name.startswith("fgdb/")} == {
        f"fgdb/{file.name}" for file in (REPO / "fgdb/python/fgdb").iterdir() if file.is_file()
    }
    scripts = {os.path.basename(name) for name in names if "/scripts/" in name}
    assert scripts == {"fgdb", "f0", "fgdb-host-stub", "libf0_plugin.so"}
