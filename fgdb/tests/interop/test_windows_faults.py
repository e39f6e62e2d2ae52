"""The Windows archive under Wine: blocks that go wrong, and hosts that die or race."""

import json
import os
import signal
import time
from contextlib import suppress

import pytest

from conftest import wait_until
from products import run
from wine import compile_dll, faulty_dll, windows_path

# Starts a child, and then waits for ever.
FAMILY = """
    subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])
    (home / 'started').touch()
    time.sleep(600)
"""


def runtime_flags(runtime, folder):
    """What makes MinGW link with that C runtime."""
    specs = run("x86_64-w64-mingw32-gcc", "-dumpspecs").replace("-lmsvcrt", f"-l{runtime}")
    (folder / "specs").write_text(specs)
    return [f"-specs={folder / 'specs'}", *(["-D_UCRT"] if runtime == "ucrtbase" else [])]


@pytest.mark.parametrize("runtime", ["msvcrt", "ucrtbase"])
def test_a_block_on_either_c_runtime_is_heard_and_its_end_is_named(windows, runtime):
    flags = runtime_flags(runtime, windows.folder)
    prints = faulty_dll(windows.folder, "prints", *flags)
    assert f"{runtime}.dll" in run("objdump", "-p", prints)
    assert "stdin gave -1" in windows.stderr("run", "-f", prints.name, "-e", "y=faulty()", status=0)
    for fault, cause in [
        ("abort", "ended by an abort; it was in `run`"),
        ("exit_3", "called exit(3)"),
        ("exit", "called exit(0)"),
        ("segfault", "ended by an access violation; it was in `store_at`"),
        ("segfault_in_libc", "ended by an access violation; it was in `measure`"),
    ]:
        library = faulty_dll(windows.folder, fault, *flags)
        windows("add-block", "-f", library.name, "--name", "faulty")
        assert cause in windows.fails("run", "-e", "y=faulty()")
    windows.assert_clean()


def test_a_dependency_is_named_when_missing_and_warned_of_when_outside(windows):
    block = windows.folder / "block"
    block.mkdir()
    dependency = compile_dll("tests/fixtures/native/dependency.c", block / "dep.dll")
    faulty_dll(block, "dependent", dependency)
    (block / "block.json").write_text('{"library": "dependent.dll"}')
    assert "it needs dep.dll, which the system cannot find" in windows.fails("add-block", "-f", "block/dependent.dll")
    assert windows.stderr("add-block", "-f", "block", status=0) == ""

    # The folder of fgdb.exe is not searched for a block, but those on the PATH are.
    windows.env["WINEPATH"] = windows_path(block)
    warning = windows.stderr("add-block", "-f", "block/dependent.dll", status=0)
    assert f"loads {windows_path(dependency)}, which is not stored" in warning


def test_a_python_block_keeps_the_systems_encoding_and_its_failure_has_a_hint(windows):
    windows.add_python("writes", "print('日本語'); (args.o / 'a').write_text('🎲')")
    error = windows.fails("run", "-e", "y=writes()")
    for expected in ("日本語", "UnicodeEncodeError", 'encoding="utf-8"'):
        assert expected in error


def test_a_timeout_ends_the_block_and_its_children(windows):
    windows.add_python("family", FAMILY)
    assert "timed out after 5 s" in windows.fails("run", "-e", "y=family()", "--timeout", "5")
    assert (windows.folder / "started").exists()
    windows.assert_clean()


def test_a_block_that_times_out_may_tidy_up(windows):
    windows.add_python("slow", "try: time.sleep(600)\nfinally: (home / 'tidied').touch()")
    assert "timed out" in windows.fails("run", "-e", "y=slow()", "--timeout", "4")
    assert (windows.folder / "tidied").exists()


def test_a_killed_host_takes_the_block_and_its_children_with_it(windows):
    windows.add_python("family", FAMILY)
    with windows.start("run", "-e", "x=f0()\ny=family()") as host:
        wait_until((windows.folder / "started").exists)
        assert windows.workers()
        host.kill()
    wait_until(lambda: not windows.workers())
    windows("repair")
    assert [block["name"] for block in windows.json("list")] == ["family", "f0", "x"]
    windows.assert_clean()


def only_unstarted_workers_remain(windows):
    """Windows makes a process suspended, and its parent then starts it. This ends those whose host died between."""
    for worker in windows.workers():
        with suppress(OSError):
            if "kernel32.dll" not in (worker / "maps").read_text():
                os.kill(int(worker.name), signal.SIGKILL)
    return not windows.workers()


@pytest.mark.timeout(300, func_only=True)
def test_a_host_that_is_killed_at_any_moment_loses_nothing(windows):
    reported = set()
    for moment in range(15):
        with windows.start("--json", "run", "-e", "y=f0(n=20000)\n" * 100) as host:
            lines = [host.stdout.readline()]
            time.sleep(0.007 * moment)
            assert host.poll() is None
            host.kill()
            # A worker that was never started must not hold the pipes open.
            lines += host.stdout.readlines()
        reported |= {json.loads(line)["code"] for line in lines if line.endswith("\n")}
        assert reported <= {block["code"] for block in windows.json("list")}
    wait_until(lambda: only_unstarted_workers_remain(windows))
    windows("verify")
    windows("repair")
    assert os.listdir(windows.path / ".fgdb-staging") == []


def test_six_processes_write_one_new_store(windows):
    writers = [windows.start("--json", "run", "-e", "y=f0(n=20000)\n" * 8) for _ in range(6)]
    reported = set()
    for writer in writers:
        out, err = writer.communicate()
        assert writer.returncode == 0, err
        reported |= {json.loads(line)["code"] for line in out.splitlines()}
    assert len(reported) == 48
    assert reported == {block["code"] for block in windows.json("list")[1:]}
    windows.assert_clean()
