"""The Windows archive under Wine: sweeps, parallel steps and launchers."""

import pytest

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
    windows("run", "-j", "2", "-e", "x[seed]=f0(n=1, seed=[1..520])\nm=merge(x[*])")
    assert windows("cat", "m").count(":data") == 520


def test_keep_going_lists_what_failed_and_timed_out(windows):
    windows.add_python("tries", "time.sleep(int(rest[0][10:]))\n(args.o / 'a').touch()")
    line = "y[seconds]=tries(seconds=[0, 600, x])\nz=tries(y[*])"
    err = windows.fails("run", "-j", "3", "--keep-going", "--timeout", "10", "-e", line)
    assert "2 steps failed" in err and "timed out" in err and "1 step was not run" in err
    windows.assert_clean()
