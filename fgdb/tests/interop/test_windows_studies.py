"""The Windows archive under Wine: study files, sweeps, parallel steps and launchers."""

import shlex
import shutil

import pytest

import tutorial
from conftest import BLOCK_HEAD
from wine import WINE, windows_path

STUDY = "値[seed]=f0(n=2, seed=[41..43])\ns[seed]=total(値[seed])\nm=merge(s[*])"
LAUNCHER = "import subprocess, sys\nsys.exit(subprocess.call(sys.argv[1:]))"
TOTAL = """
    Path('tmp.txt').write_text((args.i[0] / 'data.csv').read_text())
    print('adding')
    (args.o / 'data.csv').write_text(str(sum(map(int, Path('tmp.txt').read_text().split()[1:]))))
    os.remove('tmp.txt')
"""
MERGE = """
    import csv
    rows = csv.DictReader((args.i[0] / 'index.csv').read_text('utf-8').splitlines())
    values = [f"{row['seed']}:{(args.i[0] / row['path'] / 'data.csv').read_text()}" for row in rows]
    (args.o / 'data.csv').write_text(' '.join(values))
"""


@pytest.mark.parametrize("flags", [[], ["-j", "3"], ["-j", "2", "--launcher", r'python "起動 役\launcher.py"']])
def test_a_study_runs_and_replays(windows, flags):
    (windows.folder / "起動 役").mkdir()
    (windows.folder / "起動 役/launcher.py").write_text(LAUNCHER)
    windows.write_python("total", TOTAL)
    (windows.folder / "total/block.json").write_text('{"preload": ["csv"]}')
    windows.add_python("merge", MERGE)
    err = windows.stderr("run", *flags, "-f", "total", "-e", STUDY, status=0)
    assert err.count("adding") == 3 and "warning" not in err
    assert " 42:543 " in windows("cat", "m")
    assert windows.json("log", "s[42]")[0]["environment"]["platform"] == "windows-x86_64"
    windows("replay", "-j", "3", "m")
    windows.assert_clean()


def test_a_merge_takes_more_members_than_a_command_line_holds(windows):
    windows.add_python("merge", MERGE)
    # Added data needs no process for each member, which is slow to start under Wine.
    for seed in range(520):
        (windows.folder / f"raw/{seed}").mkdir(parents=True)
        (windows.folder / f"raw/{seed}/data.csv").write_text(f"data\n{seed}\n")
    windows("run", "-e", 'data x[seed] = "raw/{seed}"\nm=merge(x[*])')
    assert windows("cat", "m").count(":data") == 520


def test_keep_going_lists_what_failed_and_timed_out(windows):
    windows.add_python("tries", "time.sleep(int(rest[0][10:]))\n(args.o / 'a').touch()")
    line = "y[seconds]=tries(seconds=[0, 600, x])\nz=tries(y[*])"
    err = windows.fails("run", "-j", "3", "--keep-going", "--timeout", "10", "-e", line)
    assert "2 steps failed" in err and "timed out" in err and "1 step was not run" in err
    windows.assert_clean()


def test_the_tutorial_in_a_clone_with_crlf(windows):
    def words_of(command):
        return [WINE, windows.release / "bin/fgdb.exe", *shlex.split(command)[1:]]

    tutorial.follow("tutorial.ja.md", windows.folder, words_of, windows.env, has_crlf=True)


def test_a_study_follows_its_files_modules_programs_and_variables(windows):
    body = (
        "import 補助\n"
        f"home = Path({windows_path(windows.folder)!r})\n"
        "said = subprocess.check_output(['cmd', '/c', 'echo 1'], text=True).strip()\n"
        "subprocess.run([home / 'tools (x86)/f0.exe', '--help'], check=True)\n"
        "subprocess.run('hostname > name.txt && del name.txt', shell=True, check=True)\n"
        "gain = (home / 'gain.txt').read_text()\n"
        "parts = [(args.i[0] / 'data.csv').read_text(), 補助.K, gain, os.environ['Lab'], said]\n"
        "(args.o / 'data.csv').write_text('v\\n' + ''.join(parts) + '\\n')"
    )
    study = 'function f = "解析\\f.py"\r\ndata 生[日] = "生\\{日}.csv"\r\ny[日] = f(生[日])\r\n'
    files = {"study.txt": study, "解析/f.py": BLOCK_HEAD + body, "解析/補助.py": "K = 'a'", "gain.txt": "b"}
    for name, text in (files | {"生/10.csv": "x", "生/2.CSV": "y"}).items():
        (windows.folder / name).parent.mkdir(exist_ok=True)
        (windows.folder / name).write_text(text)
    shutil.copytree(windows.release / "bin", windows.folder / "tools (x86)")
    windows.env["LAB"] = "c"

    def reasons():
        return {step.get("reason", "reused") for step in windows.json("run", "--reuse", "-i", "study.txt")}

    assert [reasons(), reasons()] == [{"it has no earlier successful run"}, {"reused"}]
    assert windows("cat", "y[*]") == "日,v\n2,yabc1\n10,xabc1\n"
    programs = windows.json("log", "y[2]")[0]["environment"]["programs"]
    assert {"cmd", "hostname", windows_path(windows.folder / "tools (x86)/f0.exe")} <= programs.keys()
    (windows.folder / "解析/補助.py").write_text("K = 'A'")
    assert reasons() == {"補助.py changed"}
    windows.env["LAB"] = "C"
    assert "the variable Lab changed" in reasons()
    (windows.folder / "gain.txt").write_text("B")
    assert f"{windows_path(windows.folder / 'gain.txt')} changed" in reasons()

    (windows.folder / "生/10.csv").write_text("edited")
    assert "10.csv has changed" in windows.fails("run", "-e", "z=f(生[10])")
    shutil.rmtree(windows.folder / "解析")
    windows("replay", "y[2]")
    windows.assert_clean()


def test_a_figure_is_refreshed_and_a_failed_step_is_repeated_by_hand(windows):
    for seed in (41, 42):
        windows("run", "-e", f"x=f0(n=1, seed={seed})")
        windows("get", "x/data.csv", "-o", "図.csv")
    assert (windows.folder / "図.csv").read_text() == "data\n135\n"
    windows.add_python(
        "f", "print(rest, (args.i[0] / 'data.csv').read_text())\nassert 'FGDB_IMPORTS' not in os.environ"
    )
    command = windows.fails("run", "-e", "y=f(x, tag='a b')").splitlines()[-1]
    words = [word.strip("'") for word in shlex.split(command, posix=False) if word != "&"]
    assert windows.program(*words).split() == ["['--tag=a", "b']", "data", "135"]
