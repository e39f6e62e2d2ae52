"""The Python module, from the wheel: in this process, under mypy, and in a Jupyter kernel."""

import importlib
import os
import pickle
import re
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy
import pandas
import pytest
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import expect

from conftest import FGDB, build_release, wait_until
from products import REPO, run

STAT = "(args.o / 'data.csv').write_text(f'sum\\n{sum(map(int, (args.i[0] / \"data.csv\").read_text().split()[1:]))}')"
SLOW = """
    (home / 'started').touch()
    try:
        time.sleep(600)
    finally:
        time.sleep(0.5)
        (home / 'tidied').touch()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The folder of the installed module."""
    prefix = tmp_path_factory.mktemp("prefix")
    run(sys.executable, "-m", "pip", "install", "--no-index", "--prefix", prefix, build_release().wheel)
    (folder,) = prefix.glob("lib/*/site-packages")
    return folder


@pytest.fixture
def fgdb(site, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("fgdb")


def documented_example():
    return re.search(r"```python\n(.*?)```", (REPO / "docs/fgdb/python.md").read_text(), re.DOTALL)[1]


def test_the_documented_example(fgdb, store):
    store.write_python("stat", STAT)
    (store.folder / "measured.csv").write_text("mm\n1\n")
    variables = {}
    exec(documented_example(), variables)
    work = variables["store"]

    x = work["x[7]"]
    assert (x.function, x.params, x.labels) == ("f0", {"n": "100", "seed": "7"}, {"seed": "7"})
    assert variables["table"].set_index("seed")["sum"][7] == pandas.read_csv(Path(x, "data.csv"))["data"].sum()
    assert work.lineage("s[7]") == work.lineage(work["s[7]"]) == [work["s[7]"], x]
    assert [block.name for block in work.members("s")] == [f"s[{seed}]" for seed in range(1, 51)]
    assert (work["measured"].function, work["measured"].params) == (None, {})
    assert work.run("again=f0(n=100, seed=7)", reuse=True) == [x]


@pytest.mark.parametrize(
    ("labels", "values"),
    [
        ("10, -2, 18446744073709551615", [10, -2, 2**64 - 1]),
        ("0..0.00002 by 0.00001", [0.0, 1e-5, 2e-5]),
        ("1.10, 1.1", ["1.10", "1.1"]),
        ("1, 1.0", ["1", "1.0"]),
        ("007, 8", ["007", "8"]),
        ("NA, 1", ["NA", "1"]),
        ("nan, 0.5", ["nan", "0.5"]),
        ("True, ''", ["True", ""]),
    ],
)
def test_an_index_of_a_table_is_numeric_only_if_that_loses_nothing(fgdb, labels, values):
    work = fgdb.Store("store")
    work.run(f"x[k=[{labels}]]=f0(n=1)")
    found = work.table("x")["k"].tolist()
    assert found == values and list(map(type, found)) == list(map(type, values))


def test_a_table_has_every_digit_and_says_if_it_is_out_of_date(fgdb, store, capsys):
    (store.folder / "in").mkdir()
    for name in ("1", "2"):
        (store.folder / f"in/{name}.csv").write_text("n,v\n5,0.21672980046384815\n6,\n")
    work = fgdb.Store("store")
    work.run("data t[n] = 'in/{n}.csv'")
    table = work.table("t/data.csv")
    assert (list(table), table["n"].tolist(), table["v"][2]) == (["n", "n.1", "v"], [1, 1, 2, 2], 0.21672980046384815)
    assert work.status() == []
    (store.folder / "in/2.csv").write_text("edited")
    assert work.table("t[*]").equals(table) and "`t[2]` is out of date" in capsys.readouterr().err
    assert work.status() == [fgdb.Finding("t[2]", "its source has changed since it was added")]
    assert work.table("t[1]")["n"].tolist() == [5, 6]


def test_a_study_runs_by_its_path_and_a_plain_result_is_a_table(fgdb, store, capsys):
    (store.folder / "lab").mkdir()
    (store.folder / "lab/m.csv").write_bytes("長さ;n\r\n1.5;2\r\n".encode("utf-8-sig"))
    study = store.folder / "lab/study.txt"
    study.write_text('data m = "m.csv"\nx = f0(n=3, seed=1)')
    opened = fgdb.Store(store.path)
    (x,) = opened.run(study, reuse=True)
    assert opened.run(str(study), reuse=True) == [x]
    assert opened.table("m").to_dict("list") == {"長さ": [1.5], "n": [2]}
    assert opened.table(x).equals(pandas.read_csv(x.path / "data.csv"))
    study.write_text('data m = "m.csv"\nx = f0(n=4, seed=1)')
    opened.table("x/data.csv")
    assert "`x` is out of date: its line in study.txt" in capsys.readouterr().err


def test_numpys_scalars_and_arrays_mean_what_they_say(fgdb):
    f0 = fgdb.load(FGDB.with_name("libf0_plugin.so"))
    columns = pandas.DataFrame({"x": [], "y": []}).columns
    given = f0.run("out", columns=columns, n=numpy.float32(3), seed=numpy.uint64(2**63), replace=numpy.False_)
    assert given == {"columns": "x,y", "n": "3", "seed": str(2**63), "replace": "false"}
    given = f0.run("out", columns=numpy.array(["a"]), seed=1, distribution="normal", sd=numpy.float32(0.1))
    assert given == {"columns": "a", "seed": "1", "distribution": "normal", "sd": "0.1"}
    for value in (numpy.zeros((2, 2)), numpy.complex128(1), numpy.timedelta64(1, "D")):
        with pytest.raises(TypeError, match="parameter `n` cannot be a"):
            f0.run("out", n=value)


def test_pandas_is_imported_only_for_a_table(site):
    run(sys.executable, "-c", "import fgdb, sys; assert 'pandas' not in sys.modules", env={"PYTHONPATH": str(site)})


def test_a_failure_has_the_commands_message_and_hint(fgdb, store, capsys):
    work = fgdb.Store("store")
    with pytest.raises(fgdb.Error) as raised:
        work.run("x=f0()\ny=f0(sede=1)")
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.message.startswith("operations:2:6: ")
    assert error.hint == "did you mean `seed`?"
    with pytest.raises(fgdb.Error) as missing:
        work["温度"]
    assert (missing.value.kind, missing.value.message) == ("not_found", "no block is named `温度`")
    assert "not_found" not in capsys.readouterr().err
    assert str(error) == f"{error.message}\nhint: {error.hint}"

    store.add_python("loud", "print('error: 温度', end=''); sys.exit(3)")
    with pytest.raises(fgdb.Error, match="status 3"):
        work.run("bad=loud()\ngood=f0()", keep_going=True)
    assert "error: 温度" in capsys.readouterr().err
    assert work["good"].function == "f0"

    work.run("x[seed]=f0(seed=[1])")
    for mistake, cause in (
        (lambda: work["--help"], "no block is named `--help`"),
        (lambda: work["x[*]"], "not a single block"),
        (lambda: work.members("good"), "no family is named `good`"),
        (lambda: work.add_data("-missing.csv"), "-missing.csv"),
        (lambda: work.run("y=f0()", jobs=0), "--jobs"),
    ):
        with pytest.raises(fgdb.Error, match=re.escape(cause)):
            mistake()


def test_the_members_of_an_incomplete_family_are_an_error(fgdb, store):
    store.add_python("picky", "(args.o / 'a').touch(); sys.exit(rest[1] == '2')")
    work = fgdb.Store(store.path)
    with pytest.raises(fgdb.Error):
        work.run("s[n,k]=picky(n=[1], k=[1..3])", keep_going=True)
    with pytest.raises(fgdb.Error, match=re.escape("did not make s[1,2]")) as raised:
        work.members("s")
    assert "--reuse" in raised.value.hint
    assert [block.name for block in work.members("s[*,3]")] == ["s[1,3]"]
    store("drop", "s[1,3]")
    with pytest.raises(fgdb.Error, match="was dropped"):
        work.members("s[*,3]")


def test_a_long_text_and_japanese_names_get_through(fgdb, store):
    work = fgdb.Store("研究 1")
    os.chdir("/")
    (result,) = work.run("# 注釈\n" * 50_000 + "結果=f0(column='温度')")
    assert list(pandas.read_csv(result.path / "data.csv")) == ["温度"]
    assert result.path.parent == store.folder / "研究 1"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_stops_the_run_and_lets_the_block_tidy_up(site, store, send):
    """A terminal signals the whole process group."""
    store.add_python("slow", SLOW)
    command = [sys.executable, "-c", "import fgdb; fgdb.Store('store').run('x=f0()\\ny=slow()\\nz=f0()')"]
    env = {**os.environ, "PYTHONPATH": str(site)}
    with subprocess.Popen(command, cwd=store.folder, env=env, stderr=subprocess.PIPE, start_new_session=True) as python:
        wait_until((store.folder / "started").exists)
        send(python.pid, signal.SIGINT)
        assert python.communicate(timeout=30)[1].endswith(b"KeyboardInterrupt\n")
    assert (store.folder / "tidied").exists()
    assert [(line["name"], line["status"]) for line in store.json("log")] == [("y", "failed"), ("x", "ok")]
    store.assert_clean()


def test_mypy_sees_its_types(site, tmp_path):
    (tmp_path / "user.py").write_text("import fgdb\nreveal_type(fgdb.Store('s').members('x')[0].params)\n")
    env = {**os.environ, "PYTHONPATH": str(site)}
    assert "dict[str, str]" in run(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, env=env)


@pytest.fixture
def kernel(site, tmp_path):
    env = {**os.environ, "PYTHONPATH": str(site), "IPYTHONDIR": str(tmp_path / "ipython")}
    manager, client = start_new_kernel(kernel_name="python3", cwd=tmp_path, env=env)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_kernel_is_interrupted_and_shows_the_page(kernel, store, browser):
    manager, client = kernel
    store.add_python("slow", "print('working')\n" + dedent(SLOW))

    def cell(code, on_output):
        return client.execute_interactive(code, output_hook=on_output, timeout=60)["content"]

    def interrupt_when_working(message):
        if "working" in message["content"].get("text", ""):
            wait_until((store.folder / "started").exists)
            manager.interrupt_kernel()

    ended = cell("import fgdb; store = fgdb.Store('store'); store.run('x=f0()\\ny=slow()')", interrupt_when_working)
    assert ended["ename"] == "KeyboardInterrupt"
    store.assert_clean()

    messages = []
    assert cell("store", messages.append)["status"] == "ok"
    (shown,) = (message["content"]["data"] for message in messages if message["msg_type"] == "execute_result")
    with browser.new_page() as notebook:
        notebook.set_content(shown["text/html"])
        expect(notebook.frame_locator("iframe").locator("#og .node .name")).to_have_text(["OG_ROOT", "x"])


def test_a_store_is_found_as_the_command_finds_it_and_only_a_write_creates_one(fgdb, tmp_path, monkeypatch):
    monkeypatch.delenv("FGDB_STORE", raising=False)
    mistyped = fgdb.Store("wrok")
    with pytest.raises(fgdb.Error, match="there is no store"):
        mistyped["y"]
    assert mistyped._repr_html_() is None
    assert not (tmp_path / "wrok").exists()

    (y,) = fgdb.Store().run("y=f0()")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    for store in (fgdb.Store(), fgdb.Store(tmp_path)):
        assert (store.path, store["y"]) == (tmp_path / ".fgdb", y)
    assert y.code[:8] in run(FGDB, "list")
    monkeypatch.setenv("FGDB_STORE", "other")
    assert fgdb.Store().path == tmp_path / "notebooks/other"
