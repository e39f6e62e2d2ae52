"""The Windows archive under Wine: Pythons, virus scanners, code pages, cmd.exe and odd drives."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from products import SEED_42, TOOLS, run
from wine import WINE, WindowsStore, windows_path

# A file that Python has open cannot be renamed or removed.
HOLDER = """
import sys, time
file = open(sys.argv[1], "rb")
print(flush=True)
time.sleep(2)
"""
WRITE_TO_OUTPUT = '@echo off\r\n:next\r\nshift\r\nif not "%0"=="-o" goto next\r\necho 1>"%1\\data.csv"\r\n'


def compile_program(body, output):
    output.parent.mkdir(parents=True, exist_ok=True)
    source = f"#include <stdio.h>\n#include <windows.h>\nint main(int count, char **words) {{ {body} }}"
    run("x86_64-w64-mingw32-gcc", "-x", "c", "-", "-o", output, input=source)
    return output


def add_command(windows, command, files=None):
    (windows.folder / "f").mkdir(exist_ok=True)
    (windows.folder / "f/block.json").write_text(json.dumps({"command": command}))
    for name, content in (files or {}).items():
        (windows.folder / "f" / name).write_bytes(content)
    windows("add-block", "-f", "f")


@contextmanager
def held(windows, file):
    """Another program holds the file for the first two seconds."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([WINE, "python", "-c", HOLDER, windows_path(file)], env=windows.env, **pipes) as holder:
        assert holder.stdout.readline().strip() == b""
        yield
    assert holder.returncode == 0


def test_steps_get_the_projects_environment_or_that_of_conda(windows):
    windows.add_python("prefix", "(args.o / 'data.csv').write_text(Path(sys.prefix).name)")
    windows.program("python", "-m", "venv", "--without-pip", ".venv")
    windows("run", "-e", "p=prefix()")
    assert windows("cat", "p") == ".venv"
    windows.env["CONDA_PREFIX"] = windows_path(TOOLS / "windows-python")
    windows("run", "-e", "p=prefix()")
    assert windows("cat", "p") == "windows-python"


def test_the_placeholder_of_the_microsoft_store_is_named_whatever_it_prints(windows):
    placeholder = compile_program('fputs("Python ", stderr); return 9009;', windows.folder / "WindowsApps/python.exe")
    windows.env["FGDB_PYTHON"] = windows_path(placeholder)
    windows.add_python("f", "")
    said = windows.fails("run", "-e", "y=f()")
    assert "placeholder of the Microsoft Store" in said and "install Python, or set FGDB_PYTHON" in said


def test_f0_replaces_a_file_that_is_held_for_a_moment(windows):
    f0 = windows.release / "bin/f0.exe"
    windows.program(f0, "-o", "out")
    with held(windows, windows.folder / "out/data.csv"):
        windows.program(f0, "-o", "out", "--seed", "42")
    assert (windows.folder / "out/data.csv").read_text() == SEED_42


def test_the_host_replaces_and_removes_files_that_are_held_for_a_moment(windows):
    windows("run", "-e", "y=f0(seed=1)")
    windows("get", "y", "-o", "copy")
    (y,) = windows.json("run", "-e", "y=f0(seed=42)")
    with held(windows, windows.folder / "copy/data.csv"):
        windows("get", "y", "-o", "copy")
    assert (windows.folder / "copy/data.csv").read_text() == SEED_42
    for file in ("data.csv", "system.json"):
        with held(windows, windows.path / y["code"] / file):
            windows("drop", "y")
        assert not (windows.path / y["code"] / "data.csv").exists()
        windows("replay", "y", "--restore")
    windows.assert_clean()


def test_what_a_program_prints_in_shift_jis_is_shown_and_stored_as_text(windows):
    run("localedef", "-i", "ja_JP", "-f", "UTF-8", windows.folder / "ja_JP.UTF-8")
    windows.env |= {"LOCPATH": str(windows.folder), "FGDB_WINE_LOCALE": "ja_JP.UTF-8"}
    # The program pauses within a letter, so that two reads of the pipe each get half of it.
    body = r'fputs("\x95", stderr); fflush(stderr); Sleep(300); fputs("\x5c\x8e\xa6", stderr); return 1;'
    program = compile_program(body, windows.folder / "say.exe")
    add_command(windows, ["say.exe"], {"say.exe": program.read_bytes()})
    assert "say.exe exited with status 1: 表示" in windows.fails("run", "-e", "y=f()")
    assert windows.json("log")[0]["output"] == "表示"

    add_command(windows, ["say.bat"], {"say.bat": "@echo 表示できません\r\n@exit 1".encode("cp932")})
    assert "表示できません" in windows.fails("run", "-e", "y=f()")

    windows.add_python("says", "print('表示できません'); sys.exit(1)")
    assert "表示できません" in windows.fails("run", "-e", "y=says()")

    # The step reads its child in the code page, so the child must not be told to print UTF-8.
    child = "subprocess.check_output([sys.executable, '-c', 'print(chr(0x8868))'], text=True)"
    windows.add_python("asks", f"import subprocess; (args.o / 'a').write_bytes({child}.encode())")
    windows("run", "-e", "y=asks()")
    assert windows("cat", "y") == "表\n"


def test_folders_that_onedrive_has_marked_read_only_are_removed(windows):
    windows.add_python("f", "(args.o / 'sub').mkdir(); (args.o / 'sub/a').write_text('1')")
    (y,) = windows.json("run", "-e", "y=f()")
    folder = windows.path / y["code"]
    (folder / "extra").mkdir()
    for name in ("extra", "sub"):
        windows.program("attrib", "+r", windows_path(folder / name))
    windows("repair")
    assert not (folder / "extra").exists()
    windows("drop", "y")
    assert [file.name for file in folder.iterdir()] == ["system.json"]


def test_a_batch_file_is_told_of_the_limits_of_cmd(windows):
    add_command(windows, ["write.bat"], {"write.bat": WRITE_TO_OUTPUT.encode()})
    windows("run", "-e", "x=f0()\ny=f(x)")
    said = windows.fails("run", "-e", f"y=f({','.join('x' * 120)})")
    assert "cmd.exe, which takes a command of 8191 characters" in said


@pytest.fixture
def share(windows):
    """The same folder under a UNC path."""
    server = TOOLS / "wine/dosdevices/unc/server"
    server.mkdir(parents=True, exist_ok=True)
    (server / "share").unlink(missing_ok=True)
    (server / "share").symlink_to(windows.folder)

    class OnShare(WindowsStore):
        def command(self, *args):
            return [WINE, self.release / "bin/fgdb.exe", "--store", r"\\server\share\store", *args]

    yield OnShare(windows.folder, windows.release)
    (server / "share").unlink()


def test_a_batch_file_is_not_started_in_a_network_path(share):
    add_command(share, ["write.bat"], {"write.bat": WRITE_TO_OUTPUT.encode()})
    assert r"cannot work in the network path \\server\share" in share.fails("run", "-e", "y=f()")


def test_r_is_started_without_its_front_end_which_uses_cmd(windows):
    """The two programs stand in for those of R, in its layout."""
    front_end = compile_program("return 1;", windows.folder / "R/bin/Rscript.exe")
    write_last_word = 'return fputs(words[count - 1], fopen("last.txt", "w")) < 0;'
    compile_program(write_last_word, windows.folder / "R/bin/x64/Rscript.exe")
    windows.env["WINEPATH"] = windows_path(front_end.parent)
    add_command(windows, ["Rscript", "func.R"], {"func.R": b""})
    text = "a&b" * 3000
    windows("run", "-e", f'y=f(k="{text}")')
    assert windows("cat", "y/last.txt") == text


def test_a_store_works_where_no_path_can_be_made_canonical(windows):
    """In this copy of fgdb.exe, the call that fails on a RAM disk is replaced by one that fails for any file."""
    program = (windows.release / "bin/fgdb.exe").read_bytes()
    needed = b"GetFinalPathNameByHandleW\0"
    assert needed in program
    windows.release = shutil.copytree(windows.release, windows.folder / "release")
    (windows.release / "bin/fgdb.exe").write_bytes(program.replace(needed, b"GetProcessId".ljust(len(needed), b"\0")))

    windows.add_csv("測定", "data\n1\n")
    windows.add_python("same", "(args.o / 'data.csv').write_bytes((args.i[0] / 'data.csv').read_bytes())")
    lines = "x=f0(seed=42)\ny=same(x)\nz=same(測定)"
    windows("run", "-f", windows_path(windows.release / "lib/f0_plugin.dll"), "-e", lines)
    assert windows("cat", "y") == SEED_42
    steps = windows.json("run", "--reuse", "-e", lines)
    assert [step["status"] for step in steps] == ["reused"] * 3
    windows("replay", "y")
    windows("get", "y", "-o", "copy")
    windows("export", "y", "-o", "y.zip")
    assert "store" in windows.fails("get", "y", "-o", f"store/{steps[0]['code']}/copy")
    windows.assert_clean()
