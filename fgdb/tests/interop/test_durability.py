"""What fgdb syncs, and what is left of a store when the power fails."""

import json
import resource
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from conftest import FIXTURES, Store, preloadable

STUDY = "x=f0()\nw=f0()\ny=nested(x)\nz=f0(seed=1)\nagain=f0(seed=1)"
NESTED = """
    (args.o / 'deep/empty').mkdir(parents=True)
    (args.o / 'deep/data.csv').write_text('1')
"""


@dataclass
class Sync:
    copy: Path
    inode: int
    printed_before: int


def allow_many_files():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def watch(store, logs, *args):
    """Runs a command, and returns its syncs and what it printed."""
    logs.mkdir()
    (logs / "log").touch()
    env = {**store.env, "LD_PRELOAD": str(preloadable("watch_syncs", logs)), "SYNC_LOG": str(logs)}
    with open(logs / "out", "wb") as out:
        command = store.command("--json", *args)
        subprocess.run(command, cwd=store.folder, env=env, stdout=out, check=True, preexec_fn=allow_many_files)
    lines = [line.split() for line in (logs / "log").read_text().splitlines()]
    syncs = [Sync(logs / number, int(inode), int(printed)) for number, inode, printed in lines]
    return syncs, (logs / "out").read_bytes()


def durable_state(folder):
    """For each inode, its bytes or its entries, as the preloaded library records them."""
    state = {}
    for path in [folder, *folder.rglob("*")]:
        if path.is_file():
            state[path.stat().st_ino] = path.read_bytes()
        else:
            kinds = {entry: "folder" if entry.is_dir() else "file" for entry in path.iterdir()}
            lines = [f"{entry.stat().st_ino} {kind} {entry.name}\n" for entry, kind in kinds.items()]
            state[path.stat().st_ino] = "".join(lines).encode()
    return state


def restore(state, inode, folder):
    """What was never synced is empty, or not there."""
    folder.mkdir()
    for line in state.get(inode, b"").decode().splitlines():
        child, kind, name = line.split(" ", 2)
        if kind == "folder":
            restore(state, int(child), folder / name)
        else:
            (folder / name).write_bytes(state.get(int(child), b""))


@pytest.mark.parametrize("start", ["nothing", "store-format-1", "store-format-2/store"])
def test_a_loss_of_power_before_any_sync_loses_nothing_that_was_reported(tmp_path, start):
    disk = tmp_path / "disk"
    disk.mkdir()
    store = Store(tmp_path)
    store.path = disk / "new/store"
    store.write_python("nested", NESTED)
    stored_before = set()
    if start != "nothing":
        shutil.copytree(FIXTURES / start, store.path)
        stored_before = {block["code"] for block in store.json("list")}
    state = durable_state(disk)
    syncs, printed = watch(store, tmp_path / "logs", "run", "--reuse", "-f", "nested", "-e", STUDY)
    assert len(printed.splitlines()) == 5

    for number, sync in enumerate([*syncs, None]):
        survivor = Store(tmp_path / f"after-{number}")
        restore(state, disk.stat().st_ino, survivor.folder)
        survivor.path = survivor.folder / "new/store"
        reported = [json.loads(line) for line in printed[: sync and sync.printed_before].splitlines()]
        survivor("init")
        survivor("verify")
        names = {block["code"]: block["names"] for block in survivor.json("list")}
        assert stored_before <= names.keys()
        for run in reported:
            assert run["name"] in names[run["code"]]
        survivor("repair")
        with_index = survivor.json("list"), survivor.json("log")
        (survivor.path / "fgdb.sqlite").unlink()
        assert (survivor.json("list"), survivor.json("log")) == with_index
        if sync:
            state[sync.inode] = sync.copy.read_bytes()


def test_a_rerun_that_only_binds_names_syncs_as_often_for_1000_steps_as_for_10(store, tmp_path):
    counts = []
    for steps in (10, 1000):
        (tmp_path / "operation.txt").write_text("".join(f"y{seed % 7}=f0(seed={seed})\n" for seed in range(steps)))
        store("run", "-i", "operation.txt")
        syncs, printed = watch(store, tmp_path / f"logs-{steps}", "run", "--reuse", "-i", "operation.txt")
        assert printed.count(b'"reused"') == steps
        counts.append(len(syncs))
    assert 0 < counts[0] == counts[1]


def test_a_rerun_that_changes_nothing_syncs_nothing(store, tmp_path):
    study = "x[seed]=f0(seed=[1..3])\ny=f0(seed=4)"
    store("run", "-e", study)
    syncs, printed = watch(store, tmp_path / "logs", "run", "--reuse", "-e", study)
    assert (printed.count(b'"reused"'), syncs) == (4, [])
