"""The Windows archive under Wine: repair, kept output, damage and waiting."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from conftest import FIXTURES, Store
from products import SEED_42, run

NESTED = """
    (args.o / '空').mkdir()
    (args.o / 'tool').write_bytes((args.i[0] / 'system.json').read_bytes())
    (args.o / 'tool').chmod(0o755)
"""


@pytest.mark.parametrize("maker", ["Windows", "Linux"])
@pytest.mark.parametrize("index", [None, "damaged"])
def test_an_index_is_rebuilt_and_an_empty_folder_put_back(windows, maker, index):
    first = windows if maker == "Windows" else Store(windows.folder)
    first.add_python("nested", NESTED)
    _, y = first.json("run", "-e", "x=f0(n=100000)\n結果=nested(x)")
    before = windows.json("log", "結果"), windows.json("graph", "--format", "json")
    (windows.path / y["code"] / "空").rmdir()
    assert "fgdb repair" in windows.fails("verify")
    (windows.path / "fgdb.sqlite").unlink()
    if index:
        (windows.path / "fgdb.sqlite").write_text(index * 100)

    assert windows.json("log", "結果") == before[0]
    (report,) = windows.json("repair")
    assert len(report["mended"]) == 1
    assert len(list(windows.path.glob("fgdb.sqlite.before-repair-*"))) == bool(index)
    assert (windows.json("log", "結果"), windows.json("graph", "--format", "json")) == before
    windows("replay", "結果")
    first.assert_clean()


def test_an_older_index_of_format_1_is_migrated_and_takes_in_a_result(windows):
    fixture = FIXTURES / "store-format-1"
    shutil.copytree(fixture, windows.path)
    (w,) = windows.json("run", "-e", "w=f0(seed=42)")
    shutil.copy(fixture / "fgdb.sqlite", windows.path)
    (windows.path / f".fgdb-staging/{w['code']}.lock").touch()
    windows("run", "-e", "v=f0()")
    assert windows("cat", "w") == SEED_42
    windows.assert_clean()


def test_a_store_of_format_2_is_migrated_on_both_systems_and_the_copies_are_united(windows, tmp_path_factory):
    linux = Store(tmp_path_factory.mktemp("linux"))
    for store, seed in [(linux, 1), (windows, 42)]:
        shutil.copytree(FIXTURES / "store-format-2/store", store.path)
        store("run", "-e", f"x=f0(seed={seed})")
    run("rsync", "--archive", f"{linux.path}/", windows.path)
    assert (windows("cat", "x"), windows("cat", "x~1")) == (SEED_42, linux("cat", "x"))
    assert "conflict  x" in windows("status")
    assert "refused kept-remark" in windows("log")
    windows("drop", "測定")
    assert "refused kept-remark" not in windows("log")
    windows("verify")


def test_output_that_cannot_be_committed_is_kept(windows):
    edit = "data = args.i[0] / 'data.csv'\ndata.chmod(0o644)\ndata.write_text('edited')"
    windows.add_python("careless", f"{edit}\n(args.o / 'a').write_text('1')")
    error = windows.fails("run", "-e", "x=f0()\ny=careless(x)")
    (kept,) = windows.path.glob(".fgdb-failed/kept-*")
    assert kept.name in error
    assert (kept / "a").read_text() == "1"


def test_a_large_file_that_was_edited_is_not_shown(windows):
    (y,) = windows.json("run", "-e", "y=f0(n=5000000)")
    data = windows.path / y["code"] / "data.csv"
    assert windows("cat", "y") == data.read_text()
    data.chmod(0o644)
    with data.open("r+") as file:
        file.write("DATA")
    assert "data.csv is changed" in windows.fails("cat", "y")


def test_a_command_says_that_it_waits_for_a_lock(windows):
    windows("run", "-e", "y=f0(seed=42)")
    with closing(sqlite3.connect(windows.path / "fgdb.sqlite")) as index:
        index.execute("BEGIN EXCLUSIVE")
        reader = windows.start("cat", "y")
        assert reader.stderr.readline().startswith("note: waiting for the index")
    assert reader.communicate()[0] == SEED_42
