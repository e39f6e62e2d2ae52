"""Stores of several users, read-only ones, and ones without locks. Becoming another user takes root."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from conftest import FGDB, FIXTURES, preloadable
from products import SEED_42

LAB = 4000
FIRST, SECOND = 4001, 4002


@pytest.fixture
def lab():
    """A folder of the group, with a copy of fgdb that its members can run."""
    with tempfile.TemporaryDirectory() as name:
        os.chown(name, 0, LAB)
        os.chmod(name, 0o2775)
        shutil.copy(FGDB, name)
        yield Path(name)


def as_user(user, folder, script, status=0):
    identity = {"user": user, "group": user, "extra_groups": [LAB], "umask": 0o002}
    env = {"PATH": f"{folder}:/usr/bin:/bin", "FGDB_STORE": "store"}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=False, **identity, **output)
    assert done.returncode == status, done.stdout
    return done.stdout


def test_two_members_of_a_group_share_a_store(lab):
    as_user(FIRST, lab, "echo 1 > m.csv; chmod 600 m.csv; fgdb add-block -d m.csv; fgdb run -e 'x=f0(seed=42)'")
    assert SEED_42 in as_user(SECOND, lab, "fgdb verify; fgdb run -e 'y=f0()'; fgdb replay x; fgdb cat x")
    as_user(SECOND, lab, "rm store/fgdb.sqlite; fgdb repair")
    assert "5 blocks: all as stored" in as_user(FIRST, lab, "fgdb run -e 'z=f0()'; fgdb verify")


def test_a_read_only_store_of_format_1_is_read_as_it_is(lab):
    shutil.copytree(FIXTURES / "store-format-1", lab / "store")
    assert "data\n2\n4\n" in as_user(FIRST, lab, "fgdb verify; fgdb log; fgdb graph; fgdb replay x; fgdb cat z")


def test_a_read_only_store_of_format_2_and_one_without_its_index_are_read(lab):
    shutil.copytree(FIXTURES / "store-format-2/store", lab / "store")
    reads = "fgdb verify; fgdb log; fgdb status; fgdb cat x"
    before = as_user(FIRST, lab, reads)
    as_user(0, lab, "fgdb repair; rm store/fgdb.sqlite; chmod -R g-w store")
    assert as_user(FIRST, lab, reads) == before


@pytest.mark.parametrize("locked", ["store", "store/fgdb.sqlite"])
def test_no_step_starts_in_a_store_that_cannot_be_written(lab, store, locked):
    store.write_python("marks", "(home / 'started').touch()")
    shutil.copytree(store.folder / "marks", lab / "marks")
    out = as_user(FIRST, lab, f"fgdb add-block -f marks; chmod a-w {locked}; fgdb run -e 'y=marks()'", status=1)
    assert "cannot write the index" in out
    assert not (lab / "started").exists()


def test_output_that_cannot_even_be_moved_is_kept_where_it_is(lab, store):
    store.write_python("locks", "(args.o / 'data.csv').write_text('1')\nos.chmod(home / 'store', 0o555)")
    shutil.copytree(store.folder / "locks", lab / "locks")
    out = as_user(FIRST, lab, "fgdb run -f locks -e 'y=locks()'", status=1)
    kept = Path(out.split(" is kept in ")[1].splitlines()[0])
    as_user(FIRST, lab, "chmod ug+w store; fgdb verify")
    assert (kept / "data.csv").read_text() == "1"
    as_user(FIRST, lab, f"rm -r {kept}; fgdb repair")
    assert os.listdir(lab / "store/.fgdb-staging") == []


@pytest.mark.parametrize("is_migrated", [True, False])
def test_an_interrupted_write_to_a_read_only_index_matters_only_without_a_journal(lab, store, is_migrated):
    shutil.copytree(FIXTURES / "store-format-1", store.path)
    if is_migrated:
        store("repair")
    with closing(sqlite3.connect(store.path / "fgdb.sqlite")) as index:
        # With so small a cache, this reaches the file before any commit.
        index.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE runs SET name = hex(zeroblob(1000000))")
        shutil.copytree(store.path, lab / "store")
    out = as_user(FIRST, lab, "fgdb cat z", status=0 if is_migrated else 1)
    assert out == "data\n2\n4\n" if is_migrated else "was interrupted" in out and "free space" not in out
    assert as_user(0, lab, "fgdb cat z") == as_user(FIRST, lab, "fgdb cat z") == "data\n2\n4\n"


@pytest.mark.parametrize("cause", ["ENOLCK", "ENOSYS"])
def test_a_file_system_without_locks_is_read_and_is_named_by_a_write(store, tmp_path, cause):
    store("run", "-e", "y=f0(seed=42)")
    store.env["LD_PRELOAD"] = str(preloadable("no_locks", tmp_path, f"-DCAUSE={cause}"))
    assert store("cat", "y") == SEED_42
    errors = [store.fails("run", "-e", "y=f0()"), store.fails("repair")]
    store.path = tmp_path / "new"
    errors.append(store.fails("init"))
    for error in errors:
        assert "no working file locks" in error and "free space" not in error
