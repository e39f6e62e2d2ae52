"""The wheel for Windows, installed by pip in a virtual environment under Wine."""

from textwrap import dedent

from conftest import build_release
from products import SEED_42
from wine import windows_path

USE = """
    import _thread, sys, threading, time
    from pathlib import Path
    import fgdb

    store = fgdb.Store("store")
    store.run("乱数[seed]=f0(seed=[41, 42])")
    assert store.members("乱数")[1].params == {"seed": "42"}
    assert "iframe" in store._repr_html_()
    try:
        store["乱"]
    except fgdb.Error as error:
        assert "`乱`" in error.message and "fgdb list" in error.hint

    assert Path(fgdb.include_dir(), "fgdb_block.h").is_file()
    f0 = fgdb.load("f0")
    f0.run("読込", seed=42)
    table = f0.lists(seed=42, n=2, variables="k=integer(), 群=choice(values=[薬]), x=normal(decimals=3)")
    assert table["k"] == [135, 408] and table["群"] == ["薬"] * 2 and table["x"][0] == round(table["x"][0], 3)
    assert f0.lists(seed=42, n=5 * 10**6)["data"][:2] == [135, 408]
    try:
        f0.run("cancelled", n=10**10, progress=lambda *_: _thread.interrupt_main())
    except KeyboardInterrupt:
        assert not Path("cancelled").exists()

    def interrupt_as_jupyter_does():
        while not Path("started").exists():
            time.sleep(0.05)
        _thread.interrupt_main()

    threading.Thread(target=interrupt_as_jupyter_does).start()
    store.add_function("slow")
    try:
        store.run("y=slow()")
    except KeyboardInterrupt:
        print("interrupted")
"""


def test_it_gives_both_commands_the_library_and_the_module(windows):
    wheel = build_release("x86_64-pc-windows-gnu").wheel
    assert wheel.name.endswith("-py3-none-win_amd64.whl")
    windows.env["PATH"] = "/usr/bin:/bin"
    windows.program("python", "-m", "venv", "env")
    windows.program("env/Scripts/python.exe", "-m", "pip", "install", "--no-index", windows_path(wheel))

    def fgdb(*args):
        return windows.program("env/Scripts/fgdb.exe", "--store", "store", *args)

    assert "data: 135, 408" in fgdb("run", "-e", "y=f0(seed=42)")
    windows.program("env/Scripts/f0.exe", "-o", "direct", "--seed", "42")
    fgdb("wrap", "f0", "-o", "f0")
    windows.program("env/Scripts/python.exe", "f0/func.py", "-o", "out", "--seed", "42")
    for folder in ("direct", "out"):
        assert (windows.folder / folder / "data.csv").read_text() == SEED_42

    windows.write_python("prefix", "(args.o / 'data.csv').write_text(Path(sys.prefix).name)")
    fgdb("run", "-f", "prefix", "-e", "p=prefix()")
    assert fgdb("cat", "p") == "env"

    windows.write_python("slow", "(home / 'started').touch(); time.sleep(600)")
    (windows.folder / "use.py").write_text(dedent(USE))
    assert windows.program("env/Scripts/python.exe", "use.py") == "interrupted\n"
    assert (windows.folder / "読込/data.csv").read_text() == SEED_42
    windows("repair")
    windows.assert_clean()
