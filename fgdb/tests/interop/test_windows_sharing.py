"""The Windows archive under Wine: fetching, sharing and dropping results."""

from conftest import Store

WRITES = """
    print('printed')
    (args.o / 'plots').mkdir()
    (args.o / 'empty').mkdir()
    (args.o / 'plots' / '図.txt').write_bytes((args.i[0] / 'data.csv').read_bytes())
"""


def test_an_archive_goes_from_linux_to_windows_and_back(windows, tmp_path):
    linux = Store(tmp_path)
    linux.add_python("draw", WRITES)
    linux("run", "-m", "予備", "-e", "値[seed]=f0(seed=[1, 2])\n図=draw(値[2])")
    linux("export", "図", "-o", windows.folder / "共有.zip")
    windows("import", "共有.zip")
    windows("replay", "図", "-o", "again")
    assert windows.json("log", "--find", "予備")[0]["name"] == "図"
    assert windows.json("run", "--reuse", "-e", "x=f0(seed=2)")[0]["status"] == "reused"
    windows("run", "-e", "z=draw(x)")
    windows("export", "z", "-o", "back.zip")
    windows.assert_clean()

    assert linux.json("import", windows.folder / "back.zip")[0]["imported"] == 1
    linux("replay", "z")
    linux.assert_clean()


def test_a_name_that_windows_cannot_hold_is_refused(windows, tmp_path):
    linux = Store(tmp_path)
    linux.add_python("odd", "(args.o / 'a:b').touch()")
    linux("run", "-e", "y=odd()")
    linux("export", "y", "-o", windows.folder / "y.zip")
    assert 'Windows cannot hold the name "a:b"' in windows.fails("import", "y.zip")
    assert windows.json("list") == []


def test_get_status_drop_and_restore(windows):
    windows.add_python("draw", WRITES)
    windows("run", "-e", "x=f0(n=1, seed=42)\ny=draw(x)\nx=f0()")
    windows("get", r"y\plots\図.txt", "-o", "論文\\")
    assert (windows.folder / "論文/図.txt").read_text() == "data\n135\n"
    assert (windows.folder / "論文/図.txt").stat().st_mode & 0o200
    (windows.folder / "draw/func.py").write_text("")
    assert [one["name"] for one in windows.json("status")] == ["draw", "y"]

    windows("drop", "y", "x~1")
    assert "was dropped" in windows.fails("cat", "y/plots/図.txt")
    windows.assert_clean()
    assert [step["restored"] for step in windows.json("replay", "y", "--restore")] == [True, True]
    assert windows("cat", "y/plots/図.txt") == "data\n135\n"
    windows.assert_clean()
