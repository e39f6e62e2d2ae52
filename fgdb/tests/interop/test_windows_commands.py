"""The Windows archive under Wine: what it holds, and each command."""

import asyncio
import json
import re
import shutil
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from conftest import FIXTURES
from products import F0, REPO, SEED_42, run
from wine import WINE, compile_dll, windows_path

DOUBLE = windows_path(REPO / "docs/examples/double")
# Each is part of Windows 10.
SYSTEM_DLLS = {
    "advapi32.dll",
    "api-ms-win-core-synch-l1-2-0.dll",
    "bcryptprimitives.dll",
    "kernel32.dll",
    "msvcrt.dll",
    "ntdll.dll",
    "shell32.dll",
    "userenv.dll",
    "ws2_32.dll",
}


def test_the_archive_needs_only_dlls_that_windows_has(release):
    assert (release / "include/fgdb_block.h").is_file()
    binaries = [path for path in release.rglob("*") if path.suffix in (".exe", ".dll")]
    names = sorted(str(path.relative_to(release)) for path in binaries)
    assert names == ["bin/f0.exe", "bin/fgdb-host-stub.exe", "bin/fgdb.exe", "f0/f0_plugin.dll", "lib/f0_plugin.dll"]
    imports = re.findall(r"DLL Name: (\S+)", run("objdump", "-p", *binaries).replace(".DLL", ".dll"))
    assert imports
    assert {name.lower() for name in imports} <= SYSTEM_DLLS


@pytest.mark.parametrize(
    "options",
    [
        "-n 3000000",
        "-n 200000 --offset 65000 --algorithm chacha20 --column 値",
        f"-n 200000 --min {-(2**63)} --max {2**63 - 1}",
    ],
)
def test_f0_writes_the_same_bytes_as_on_linux(windows, options):
    f0_exe = windows.release / "bin/f0.exe"
    windows.program(f0_exe, "-o", "出力", "--seed", "42", *options.split())
    run(F0, "-o", windows.folder / "linux", "--seed", "42", *options.split())
    for file in ("data.csv", "func.txt"):
        assert (windows.folder / "出力" / file).read_bytes() == (windows.folder / "linux" / file).read_bytes()
    assert windows.program(f0_exe, "--show", "出力") == (windows.folder / "linux/data.csv").read_text()


def test_every_distribution_has_the_bytes_of_its_reference(windows):
    cases = (REPO / "tests/fixtures/distribution-cases.txt").read_text().splitlines()
    for case in map(str.split, cases):
        flags = [f"--{word}".replace("--n=", "--number=") for word in case]
        windows.program(windows.release / "bin/f0.exe", "-o", "out", *flags)
        expected = run(sys.executable, REPO / "tests/fixtures/distributions_reference.py", *case)
        assert (windows.folder / "out/data.csv").read_bytes() == expected.encode(), case


@pytest.mark.parametrize("kind", ["csv", "npy"])
def test_a_large_table_on_stdout_has_the_bytes_that_it_has_on_linux(windows, kind):
    variables = "a=t(df=0.3), b=normal(), c=normal(decimals=9), d=poisson(mean=1e9), e=choice(values=[薬, b])"
    flags = ["-o", "-", "--seed=1", "--number=300000", f"--format={kind}", f"--variables={variables}"]
    flags.append("--correlation=0.5")
    on_windows = subprocess.check_output([WINE, windows.release / "bin/f0.exe", *flags], stdin=subprocess.DEVNULL)
    assert on_windows == subprocess.check_output([F0, *flags])


def test_a_study_with_japanese_names_is_run_read_drawn_and_replayed(windows):
    assert windows.json("init")[0]["path"] == windows_path(windows.path)
    windows.add_csv("測定", "data\r\n1\r\n")
    windows("add-block", "-f", windows_path(windows.release / "lib/f0_plugin.dll"))
    # This is how Windows PowerShell saves a file.
    lines = "乱数＝f0（seed=42）\r\n結果=double(乱数)\r\nz=double(測定)\r\n"
    (windows.folder / "手順.txt").write_text(lines, encoding="utf-16")
    assert "line 3: z=double(測定)" in windows("run", "-f", DOUBLE, "-i", "手順.txt", "--dry-run")
    runs = windows.json("run", "-f", DOUBLE, "-i", "手順.txt")

    assert (windows.path / runs[2]["code"] / "data.csv").read_bytes() == b"data\n2\n"
    assert windows("cat", "乱数") == SEED_42
    assert [block["name"] for block in windows.json("list")] == ["測定", "f0", "double", "乱数", "結果", "z"]
    assert [run["name"] for run in windows.json("log", "結果")] == ["結果", "乱数"]
    assert len(windows.json("log")) == 3
    assert [run["status"] for run in windows.json("run", "--reuse", "-i", "手順.txt")] == ["reused"] * 3
    assert [step["outcome"] for step in windows.json("replay", "結果")] == ["identical"] * 2
    windows("graph")
    assert "結果" in (windows.folder / "fgdb_visualization.html").read_text()
    windows.assert_clean()


def test_the_stub_registers_runs_and_draws(windows):
    def stub(*args):
        return windows.program(windows.release / "bin/fgdb-host-stub.exe", *args)

    (windows.folder / "測定").mkdir()
    (windows.folder / "測定/data.csv").write_text("x\n1\n")
    stub("add-block", "-d", "測定\\")
    stub("add-block", "-f", windows_path(windows.release / "lib/f0_plugin.dll"))
    (windows.folder / "手順.txt").write_text("乱数＝f0（seed=42）\r\n", encoding="utf-16")
    code = stub("run", "-i", "手順.txt").splitlines()[-1].rpartition("\\")[2]
    assert (windows.folder / "fgdb-blocks" / code / "data.csv").read_bytes() == SEED_42.encode()
    assert f'OG_ROOT -> OG_{code} [label="f0"]' in stub("graph")
    assert len(list((windows.folder / "fgdb-blocks").iterdir())) == 3


def test_verify_finds_a_changed_file(windows):
    (y,) = windows.json("run", "-e", "y=f0(seed=42)")
    data = windows.path / y["code"] / "data.csv"
    assert data.stat().st_mode & 0o222 == 0
    data.unlink()
    data.write_text(SEED_42.replace("135", "136"))
    assert "the store is damaged" in windows.fails("verify")


def test_func_py_runs_from_the_archive_and_from_wrap(windows):
    windows.program("python", windows_path(windows.release / "f0/func.py"), "-o", "出力", "--seed", "42")
    assert (windows.folder / "出力/data.csv").read_bytes() == SEED_42.encode()
    windows("wrap", windows_path(windows.release / "lib/f0_plugin.dll"), "-o", "f0")
    windows.program("python", "f0\\func.py", "-o", "out", "-n", "10")
    assert len((windows.folder / "out/data.csv").read_text().split()) == 11
    windows.program("python", "f0\\main.py")
    assert "135, 408" in windows("run", "-f", "f0", "-e", "y=f0(seed=42)")


def test_f0_and_the_c_example_pass_the_check(windows):
    ramp = compile_dll("docs/examples/ramp.c", windows.folder / "ramp.dll")
    for library in (ramp, windows.release / "lib/f0_plugin.dll"):
        assert windows.stderr("check", windows_path(library), status=0) == ""
    (y,) = windows.json("run", "-f", "ramp.dll", "-e", "y=ramp(n=2)")
    assert (windows.path / y["code"] / "data.csv").read_bytes() == b"data\n1\n2\n"


def test_a_store_of_the_python_fgdb_is_imported(windows):
    shutil.copytree(FIXTURES / "python-fgdb-store", windows.path)
    assert windows.json("import")[0]["imported"] == 7
    assert "data: 40, 80" in windows("run", "-e", "w=double(結果)")
    windows("verify")


def test_an_mcp_client_makes_reads_and_replays_a_result(windows):
    windows("add-block", "-f", DOUBLE)
    command, *args = map(str, windows.command("mcp"))
    server = StdioServerParameters(command=command, args=args, env=windows.env)

    async def scenario():
        async with Client(server, read_timeout_seconds=120) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result
                return json.loads(result.content[0].text)

            await call("make_random_values", name="乱数", seed=42)
            await call("run_operations", operations="y=double(乱数)")
            assert (await call("read_data", ref="y"))["rows"][0] == ["270"]
            assert (await call("replay", ref="y"))["identical"]
            assert (await call("describe_block", ref="double"))["notation"] == "y=double(x)"
            assert (await call("read_file", ref="乱数", file="data.csv"))["text"] == SEED_42

    asyncio.run(scenario())
    windows.assert_clean()
