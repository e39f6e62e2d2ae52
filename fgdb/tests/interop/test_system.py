"""What needs more than Cargo: Dask, valgrind, an old Python, a terminal, a disk that is really full, another user."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from conftest import FGDB, FIXTURES, on_a_terminal, wait_until
from products import F0, LIBRARY, REPO, SEED_42, run


@pytest.mark.parametrize(
    "params", [[], ["distribution=normal", "columns=x,y"], ["replace=false", "max=999999"]], ids=str
)
def test_shards_from_dask_workers_join_into_one_run(store, tmp_path, params):
    store("wrap", LIBRARY, "-o", "f0", *(f"--set={pair}" for pair in params))
    run(sys.executable, REPO / "docs/examples/dask_shards.py", "f0", "joined", "300007", "42", "7", cwd=tmp_path)
    run(F0, "-o", tmp_path / "whole", "-n", "300007", "--seed", "42", *(f"--{pair}" for pair in params))
    assert (tmp_path / "joined/data.csv").read_bytes() == (tmp_path / "whole/data.csv").read_bytes()
    assert os.listdir(tmp_path / "joined") == ["data.csv"]


def test_the_shipped_python_runs_on_3_8(store, tmp_path):
    python = os.environ["FGDB_TEST_PYTHONS"].split(os.pathsep)[0]
    assert run(python, "--version").startswith("Python 3.8.")
    store("wrap", LIBRARY, "-o", "f0")
    run(python, "f0/func.py", "-i", "x", "-o", "out", "--seed", "42", cwd=tmp_path)
    assert (tmp_path / "out/data.csv").read_text() == SEED_42
    shutil.copytree(FIXTURES / "python-fgdb-store", store.path)
    store.env["FGDB_PYTHON"] = python
    assert store.json("import")[0]["imported"] == 7


def test_long_runs_show_a_bar_on_a_terminal(store, tmp_path):
    assert "░" in on_a_terminal(F0, "-o", tmp_path / "out", "-n", "50000000")
    assert "░" in on_a_terminal(FGDB, "--store", store.path, "run", "-e", "y=f0(n=200000000)")
    assert "░" not in on_a_terminal(FGDB, "--store", store.path, "run", "-e", "y=f0()")
    shutil.rmtree(tmp_path)


def test_the_page_is_opened_only_from_a_terminal(store, tmp_path):
    store("init")
    (tmp_path / "xdg-open").write_text('#!/bin/sh\necho "$1" >> "$0.log"\n')
    (tmp_path / "xdg-open").chmod(0o755)
    store.env["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    store("graph", "-o", "piped.html")
    on_a_terminal(FGDB, "--store", store.path, "graph", cwd=tmp_path, env=store.env)
    log = tmp_path / "xdg-open.log"
    wait_until(lambda: log.exists() and log.read_text())
    assert log.read_text() == f"{tmp_path}/fgdb_visualization.html\n"


def test_a_disk_that_is_really_full_loses_nothing(store, tmp_path):
    fill = "subprocess.run('cat /dev/zero > filler', shell=True, cwd=home)"
    store.write_python("fills", f"(args.o / 'data.csv').write_text('hours of work\\n')\n{fill}")
    (tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=1m none {tmp_path}/disk && cd {tmp_path}/disk && exec 2>&1
        {F0} -o out --seed 42 >/dev/null; {F0} -o out -n 1000000; echo "f0 $?"; ls -A out; cat out/data.csv
        export FGDB_STORE=store
        {FGDB} run -e 'y=f0(seed=42)' >/dev/null; {FGDB} run -e 'y=f0(n=1000000)'; echo "result $?"
        cat /dev/zero > filler 2>/dev/null; {FGDB} run -e 'y=f0()'; echo "index $?"; rm filler
        {FGDB} run -f ../fills -e 'z=fills()'; echo "commit $?"; rm filler
        {FGDB} add-block -f ../fills >/dev/null; {FGDB} cat z
        {FGDB} verify; {FGDB} cat y; ls -A store/.fgdb-staging
    """
    out = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, env=store.env)
    assert f"out/data.csv: No space left on device (os error 28)\nf0 1\ndata.csv\nfunc.txt\n{SEED_42}" in out
    assert "No space left on device (os error 28)\nresult 1\n" in out
    assert "cannot write the index fgdb.sqlite: database or disk is full" in out and "index 1\n" in out
    assert "its result is kept in" in out and "commit 1\nhours of work\n" in out
    assert "verified 4 blocks: all as stored\nwarning: `y` is out of date: its latest run" in out
    assert out.endswith(f"failed\n{SEED_42}")


def test_check_warns_of_a_block_that_writes_the_locales_decimal_comma(store, tmp_path):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    store.env["LOCPATH"] = str(tmp_path)
    source, library = REPO / "tests/fixtures/native/faulty.c", tmp_path / "libfaulty.so"
    run("cc", "-shared", "-fPIC", "-I", REPO / "include", "-DFAULT=prints_a_fraction", source, "-o", library)
    assert "warning         locale            with the locale de_DE.UTF-8, data.csv differs" in store("check", library)


def test_a_drop_makes_room_on_a_disk_that_is_full(store, tmp_path):
    (tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=1m none {tmp_path}/disk && cd {tmp_path}/disk && exec 2>&1
        export FGDB_STORE=store
        {FGDB} run -e 'y=f0(seed=42)' >/dev/null; {FGDB} run -e 'large=f0(n=150000)' >/dev/null
        cat /dev/zero > filler 2>/dev/null
        {FGDB} drop large; echo "drop $?"
        {FGDB} run -e 'z=f0()' >/dev/null; {FGDB} verify; {FGDB} cat y
    """
    out = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, env=store.env)
    assert out.endswith(f"drop 0\nverified 4 blocks: all as stored\n{SEED_42}"), out


def test_a_tidying_that_a_full_disk_has_cut_short_is_finished_by_the_same_command(store, tmp_path):
    (tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=1m none {tmp_path}/disk && cd {tmp_path}/disk && exec 2>&1
        export FGDB_STORE=store
        {FGDB} run -e 'y=f0(seed=1)' >/dev/null; {FGDB} run -e 'y=f0(seed=42)' >/dev/null
        cat /dev/zero > filler 2>/dev/null
        {FGDB} drop --superseded; echo "drop $?"; rm filler
        {FGDB} verify; {FGDB} repair; {FGDB} drop --superseded; {FGDB} verify; {FGDB} cat y
    """
    out = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, env=store.env)
    assert "drop 1\n" in out and "make room and run that drop again" in out, out
    assert out.endswith(f"in 1 block\nverified 3 blocks: all as stored\n{SEED_42}"), out


def test_a_failed_step_that_has_filled_the_disk_stops_the_run_and_says_what_to_remove(store, tmp_path):
    store.write_python("fills", "(args.o / 'a').write_bytes(bytes(10**7 if rest[1] == '1' else 1))")
    (tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=1m none {tmp_path}/disk && cd {tmp_path}/disk && exec 2>&1
        export FGDB_STORE=store
        {FGDB} run --keep-going -f ../fills -e 'y[k]=fills(k=[1..3])'
        rm -r store/.fgdb-failed; {FGDB} run -e 'y[k]=fills(k=[2, 3])' >/dev/null; {FGDB} verify
    """
    out = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, env=store.env)
    assert "1 step failed" in out and "2 steps were not run" in out and "hint: the disk is full" in out, out
    assert out.endswith("verified 3 blocks: all as stored\n")


def test_an_edited_source_of_another_user_gets_only_a_warning(store):
    store.add_csv("theirs", "data\n1\n")
    store.add_python("f", "(args.o / 'a').touch()")
    (store.folder / "theirs.csv").write_text("data\n2\n")
    shutil.chown(store.folder / "theirs.csv", "nobody")
    assert "it is another user's, so the stored copy is used" in store.stderr("run", "-e", "y=f(theirs)", status=0)


def test_an_ordinary_user_meets_read_only_folders():
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for program in (F0, FGDB):
            shutil.copy(program, folder)
        script = """
            exec 2>&1; export FGDB_STORE=store
            ./f0 -o out --seed 42 >/dev/null; ./fgdb run -e 'y=f0(seed=42)' >/dev/null; chmod -R a-w out store
            ./f0 -o out; echo "f0 $?"; ./fgdb run -e 'y=f0()' | head -1
            ./fgdb replay y | cut -c1-9; ./fgdb verify; ./fgdb cat y; chmod -R u+w .  2>/dev/null; true
        """
        out = run("sh", "-c", script, cwd=folder, **user)
    assert out.startswith("error: cannot write out/data.csv: Permission denied (os error 13)\nf0 1\n")
    assert "cannot write the index" in out
    assert out.endswith(f"identical\nverified 2 blocks: all as stored\n{SEED_42}")
