"""Stores that go between Linux and Windows under Wine, and stores with long paths."""

import re
import shlex
import shutil

import pytest

from conftest import FIXTURES, Store
from products import LIBRARY, REPO, SEED_42, run
from wine import windows_path

DOUBLE = REPO / "docs/examples/double"
STUDY = "x=f0(n=100000, seed=1)\n結果=double(x)"

# Wine opens paths of any length, so this block refuses those that Windows would.
WITHIN_MAX_PATH = """
    name = rest[0].removeprefix('--name=')
    for path in (args.o / name, args.i[0] / 'data.csv', __file__):
        assert len(os.path.abspath(path)) <= 259, path
    (args.o / name).write_text('1')
"""


@pytest.fixture(params=["from Linux", "from Windows"])
def journey(request, windows):
    """The same store, as seen by the system that writes it first and then by the other."""
    linux = Store(windows.folder)
    return (linux, windows) if request.param == "from Linux" else (windows, linux)


def test_a_store_verifies_and_replays_on_the_other_system(journey):
    first, second = journey
    shutil.copytree(DOUBLE, first.folder / "double")
    first("run", "-f", "double", "-e", STUDY)
    second("verify")
    assert [step["outcome"] for step in second.json("replay", "結果")] == ["identical"] * 2
    native, python = second.json("run", "--reuse", "-f", "double", "-e", STUDY)
    assert native["status"] == "reused"
    assert "the platform" in python["reason"]
    second("run", "-e", STUDY)
    first.assert_clean()


def test_the_hint_for_a_stored_library_of_the_other_system_mends_the_store(journey, windows):
    first, second = journey
    is_from_windows = first is windows
    library = windows.release / "lib/f0_plugin.dll" if is_from_windows else LIBRARY
    shutil.copy(library, first.folder)
    first("run", "-f", library.name, "-e", "y=f0()")

    built_for, machine = ("Windows", "Linux") if is_from_windows else ("Linux", "Windows")
    message = f"it was built for {built_for} (x86-64), and this machine runs {machine} (x86-64)"
    assert message in second.fails("add-block", "-f", library.name)
    assert message in second.fails("replay", "y")
    error = second.fails("run", "-e", "y=f0()")
    assert message in error

    _, *hinted = shlex.split(re.search("hint: `(.*?)`", error)[1])
    program = second.command()[: -len(["--store", "DIR"])]
    run(*program, *hinted, env=second.env)
    second("run", "-e", "y=f0(seed=42)")
    assert first("cat", "y") == SEED_42


def test_replay_explains_the_line_ends_of_the_other_system(journey):
    first, second = journey
    first.add_python("plain", "(args.o / 'data.csv').write_text('data\\n1\\n')")
    first("run", "-e", "y=plain()")
    assert "data.csv differs only in its line ends" in second.fails("replay", "y")


def test_a_store_of_format_1_opens_whole(windows):
    shutil.copytree(FIXTURES / "store-format-1", windows.path)
    windows("verify")
    assert windows("cat", "z") == "data\n2\n4\n"


def lengthen(windows, length):
    """Moves the store, which is not made yet, to a path of that length."""
    parent = windows.folder / ("親" * 20)
    rest = length - len(windows_path(parent)) - 1
    windows.path = parent / ("s" * rest)
    assert len(windows_path(windows.path)) == length


@pytest.mark.parametrize(("length", "name_length"), [(60, 8), (60, 110), (100, 8), (150, 11)])
def test_run_and_replay_keep_within_the_path_limit(windows, length, name_length):
    lengthen(windows, length)
    windows.add_python("strict", WITHIN_MAX_PATH)
    library = windows_path(windows.release / "lib/f0_plugin.dll")
    windows("run", "-f", library, "-e", f"x=f0()\ny=strict(x, name={'n' * name_length})")
    assert [step["outcome"] for step in windows.json("replay", "y")] == ["identical"] * 2
    windows.assert_clean()


@pytest.mark.parametrize("length", [175, 200, 270])
def test_a_failure_in_a_longer_store_names_its_length(windows, length):
    lengthen(windows, length)
    windows.write_python("strict", WITHIN_MAX_PATH)
    error = windows.fails("run", "-f", "strict", "-e", "x=f0()\ny=strict(x, name=data.csv)")
    assert error.count(f"the store's path has {length} characters") == 1
