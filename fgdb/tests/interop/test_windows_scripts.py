"""The Windows archive under Wine: declared scripts, and what Python steps import."""

import json

import pytest

from products import REPO
from wine import windows_path


def test_an_edit_to_a_module_of_a_pools_process_is_noticed(windows):
    body = """
        import multiprocessing

        def work():
            import helper
            return helper.K

        if __name__ == '__main__':
            with multiprocessing.Pool(1) as pool:
                (args.o / 'data.csv').write_text(str(pool.apply(work)))
    """
    windows.add_python("uses", body)
    (windows.folder / "部品").mkdir()
    windows.env["PYTHONPATH"] = "部品"
    steps = []
    for value in (1, 1, 22):
        (windows.folder / "部品/helper.py").write_text(f"K = {value}")
        steps += windows.json("run", "--reuse", "-e", "y=uses()")
    assert [step.get("reason") for step in steps[1:]] == [None, "helper.py changed"]
    environment = steps[0]["environment"]
    assert (environment["platform"], list(environment["files"])) == ("windows-x86_64", ["helper.py"])
    assert windows("cat", "y") == "22"
    windows.assert_clean()


def test_a_declared_block_replays_and_passes_the_check(windows):
    split = windows_path(REPO / "docs/examples/split")
    windows("run", "-f", split, "-e", "x=f0(n=20)\ny=split(x)")
    windows("replay", "y")
    windows("check", split)


def test_a_command_is_found_on_the_path_and_recorded(windows):
    (windows.folder / "f").mkdir()
    (windows.folder / "f/block.json").write_text('{"command": ["cmd", "/c", "exit", "7"]}')
    assert "cmd exited with status 7" in windows.fails("run", "-f", "f", "-e", "y=f()")
    assert windows.json("log")[0]["environment"]["program"].lower().endswith("\\cmd.exe")


def test_too_many_inputs_are_refused_and_nearly_as_many_are_passed(windows):
    windows.add_python("count", "(args.o / 'data.csv').write_text(str(len(args.i)))")
    windows("run", "-e", f"x=f0()\ny=count({','.join('x' * 450)})")
    assert windows("cat", "y") == "450"
    assert "470 inputs are too many" in windows.fails("run", "-e", f"y=count({','.join('x' * 470)})")


def test_a_file_that_is_left_in_the_current_folder_joins_the_result(windows):
    windows.add_python("plots", "Path('図.png').write_text('1')\n(args.o / 'a').touch()")
    assert "now in its result: 図.png" in windows.stderr("run", "-e", "y=plots()", status=0)
    assert windows("cat", "y/図.png") == "1"
    windows("replay", "y")


@pytest.mark.parametrize(
    ("program", "options", "written"),
    [
        ("time.sleep(4); sys.stdout.write('2')", "stdout=open(file, 'ab')", "12"),
        ("time.sleep(1); open('data.csv', 'a').write('2')", "cwd=args.o", "12"),
        ("time.sleep(1); open(sys.argv[1], 'a').write('2')", "", "12"),
        ("time.sleep(600)", "", "1"),
    ],
)
def test_a_child_that_may_still_write_is_waited_for_and_an_idle_one_is_not(windows, program, options, written):
    body = f"""
        file = args.o / 'data.csv'
        file.write_text('1')
        paths = [file] if {"argv" in program} else []
        subprocess.Popen([sys.executable, '-c', "import sys, time; {program}", *paths], {options})
    """
    windows.add_python("leaves", body)
    assert "that was ended" not in windows.stderr("run", "-e", "y=leaves()", status=0)
    assert windows("cat", "y") == written


@pytest.mark.parametrize("command", [["python.exe"], ["cmd", "/c", "python"]])
def test_an_edit_is_noticed_whatever_starts_python_and_with_a_semicolon_in_the_stores_path(windows, command):
    windows.path = windows.folder / "a;b"
    windows.write_python("uses", "import helper\n(args.o / 'data.csv').write_text(helper.K)")
    (windows.folder / "uses/block.json").write_text(json.dumps({"command": [*command, "func.py"]}))
    windows.env["PYTHONPATH"] = windows_path(windows.folder)
    for value, status in [("1", "ok"), ("1", "reused"), ("22", "ok")]:
        (windows.folder / "helper.py").write_text(f"K = '{value}'")
        assert windows.json("run", "--reuse", "-f", "uses", "-e", "y=uses()")[-1]["status"] == status
        assert windows("cat", "y") == value


@pytest.mark.parametrize(
    "read",
    [
        "import shutil; shutil.copy2(home / 'gain', args.o / 'data.csv')",
        "os.link(home / 'gain', 'k'); (args.o / 'data.csv').write_text(open('k').read()); os.remove('k')",
    ],
)
def test_a_file_that_is_copied_or_linked_counts(windows, read):
    windows.add_python("uses", read)
    statuses = []
    for value in ("1", None, "22"):
        if value:
            (windows.folder / "gain").write_text(value)
        statuses.append(windows.json("run", "--reuse", "-e", "y=uses()")[0]["status"])
    assert (statuses, windows("cat", "y")) == (["ok", "reused", "ok"], "22")


def test_a_single_script_is_declared_and_its_study_file_governs(windows):
    script = "import json, sys\nname = json.load(open(sys.argv[2] + '/system.json', encoding='utf-8'))['name']\n"
    (windows.folder / "label.py").write_text(script + "open('data.csv', 'w').write(name + sys.argv[-1][:6])")
    (windows.folder / "label.block.json").write_text('{"parameters": [{"name": "seed", "type": "integer"}]}')
    for name in ("a", "b"):
        lines = f'function label = "label.py"\nseed 1\n{name} = f0(seed=1)\ny = label({name})'
        (windows.folder / "study.txt").write_text(lines)
        if name == "b":
            assert [line["name"] for line in windows.json("status")] == ["a", "y"]
        windows("run", "-i", "study.txt", "--reuse")
        assert windows("cat", "y") == f"{name}--seed"
