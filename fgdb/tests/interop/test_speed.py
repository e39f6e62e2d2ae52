"""Guards of speed. They count system calls and pages, since times depend on the machine and its load."""

import re
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

import large_store
from conftest import FGDB, Store
from products import run

SYNCS = "fsync,fdatasync,sync,syncfs,sync_file_range,msync"
STARTS = "fork,vfork,clone,clone3"
# In a smaller table or index, a few lookups may touch every page.
LEAST_PAGES = 8
SCRIPT = "(args.o / 'data.csv').write_text('1')"


class Budget(NamedTuple):
    """The most that a kind of step may cost."""

    call: str
    syncs: int
    processes_per_run: int
    processes_per_step: int

    def processes(self, steps):
        return self.processes_per_run + steps * self.processes_per_step


NATIVE = Budget("f0()", syncs=12, processes_per_run=2, processes_per_step=1)
PYTHON = Budget("script(x)", syncs=11, processes_per_run=1, processes_per_step=2)
each_kind_of_step = pytest.mark.parametrize("budget", [NATIVE, PYTHON], ids=["native", "python"])


def system_calls(store, names, *args):
    """The successful calls of those names that a command and its children make, with paths for descriptors."""
    trace = store.folder / "trace"
    strace = ["strace", "--follow-forks", "--successful-only", "--decode-fds=path", "--string-limit=0"]
    strace += ["--quiet=all", "--signal=none", f"--trace={names}", f"--output={trace}"]
    run(*strace, *store.command(*args), cwd=store.folder, env=store.env)
    return trace.read_text().splitlines()


def syncs(store, operations):
    return len(system_calls(store, SYNCS, "run", "-e", operations))


def processes(store, operations):
    return sum("CLONE_THREAD" not in call for call in system_calls(store, STARTS, "run", "-e", operations))


def let_settle(source):
    """A run saves a source's stamp only once the file system's clock has moved on."""
    time.sleep(2.1 if source.stat().st_ctime_ns % 10**7 == 0 else 0.1)


@pytest.fixture
def used_store(store):
    """It has run each kind of step, so nothing is left to set up."""
    store.add_python("script", SCRIPT)
    let_settle(store.folder / "script/func.py")
    store("run", "-e", "x=f0()\nw=script(x)")
    return store


@each_kind_of_step
def test_a_run_of_one_step_syncs_few_times(used_store, budget):
    assert 0 < syncs(used_store, f"y={budget.call}") <= budget.syncs


@each_kind_of_step
def test_a_second_step_breaks_the_bound_on_syncs(used_store, budget):
    assert syncs(used_store, f"y={budget.call}\nz={budget.call}") > budget.syncs


@each_kind_of_step
@pytest.mark.parametrize("steps", [1, 5])
def test_a_step_starts_few_processes(used_store, budget, steps):
    operations = "\n".join(f"y{step}={budget.call}" for step in range(steps))
    assert steps <= processes(used_store, operations) <= budget.processes(steps)


def test_one_more_process_in_a_step_breaks_the_bound(used_store):
    used_store.add_python("starts", "subprocess.run(['touch', args.o / 'a'], check=True)")
    assert processes(used_store, "y=starts(x)") > PYTHON.processes(steps=1)


@pytest.fixture(scope="module")
def large():
    """A store of 3,000 results. It is in memory, since syncing them would take most of the time."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        store = Store(Path(folder))
        sweep = "member[seed]=f0(seed=[1..1000])"
        large_store.build(FGDB, store.path, f"{large_store.operations(2000)}\n{sweep}\nx=f0(seed=0)\ny=smooth(x)")
        store.add_python("script", SCRIPT)
        store("run", "-e", "w=script(x)")
        yield store


def scanned(store, *args):
    """The large tables and indices of fgdb.sqlite of which a command reads more than half."""
    leaves = defaultdict(set)
    with closing(sqlite3.connect(store.path / "fgdb.sqlite")) as index:
        (page_size,) = index.execute("PRAGMA page_size").fetchone()
        for name, page in index.execute("SELECT name, pageno FROM dbstat WHERE pagetype = 'leaf'"):
            leaves[name].add(page)
    calls = "\n".join(system_calls(store, "pread64", *args))
    offsets = re.findall(r"/fgdb\.sqlite>, .*, (\d+)\) += \d+$", calls, re.MULTILINE)
    assert offsets, "no read of the index was seen"
    read = {int(offset) // page_size + 1 for offset in offsets}
    return {name for name, pages in leaves.items() if len(pages) >= LEAST_PAGES and len(pages & read) > len(pages) / 2}


@pytest.mark.parametrize(
    "command",
    [
        ("run", "-e", "new=f0()"),
        ("run", "-e", "new=smooth(x)"),
        ("run", "-e", "new=script(x)"),
        ("run", "--reuse", "-e", "x=f0(seed=0)\ny=smooth(x)"),
        ("run", "--reuse", "-e", "w=script(x)"),
        ("run", "--reuse", "-e", "new=f0(seed=5000)"),
        ("cat", "y"),
        ("cat", "member[7]"),
        ("log", "y"),
    ],
    ids=" ".join,
)
def test_a_command_about_a_few_blocks_scans_no_table(large, command):
    assert scanned(large, *command) == set()


def test_a_command_about_all_blocks_is_seen_to_scan(large):
    assert "blocks" in scanned(large, "list")
    assert "runs" in scanned(large, "log")


def test_a_source_is_read_again_only_once_after_it_was_touched(used_store):
    source = used_store.folder / "large.csv"
    source.write_bytes(b"1\n" * 100_000)

    def is_opened(operations):
        return any("large.csv" in call for call in system_calls(used_store, "openat", "run", "-e", operations))

    study = "data large = 'large.csv'\ny=script(large)"
    for _ in range(2):
        source.touch()
        let_settle(source)
        assert is_opened(study)
        assert not is_opened(study) and not is_opened("y=script(large)")
