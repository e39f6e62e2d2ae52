"""Stores on what a USB drive or a lab's share is like. Mounting these takes root."""

import socket
from contextlib import ExitStack

import pytest

from conftest import FGDB, Store, preloadable, wait_until
from products import LIBRARY, REPO, run


@pytest.fixture
def mount(tmp_path):
    """Mounts a new file system of the given kind, and returns a `Store` on it."""
    point = tmp_path / "mounted"
    point.mkdir()

    def mount_exfat():
        run("truncate", "--size=64M", tmp_path / "image")
        run("mkfs.exfat", tmp_path / "image")
        device = run("losetup", "--find", "--show", tmp_path / "image").strip()
        undo.callback(run, "losetup", "--detach", device)
        run("mount.exfat-fuse", device, point)

    def mount_without_chmod():
        (tmp_path / "behind").mkdir()
        run("bindfs", "--chmod-deny", tmp_path / "behind", point)

    def mount(kind):
        {"exfat": mount_exfat, "no-chmod": mount_without_chmod}[kind]()
        undo.callback(run, "umount", "--lazy", point)
        return Store(point)

    with ExitStack() as undo:
        yield mount


@pytest.mark.parametrize("kind", ["exfat", "no-chmod"])
def test_a_whole_study_works(mount, kind):
    store = mount(kind)
    store("init")
    store.add_csv("測定", "data\n1\n")
    lines = "x=f0(seed=42)\ny=double(x)\nz=double(測定)"
    store("run", "-f", LIBRARY, "-f", REPO / "docs/examples/double", "-e", lines)
    assert store("cat", "z") == "data\n2\n"
    assert [run["status"] for run in store.json("run", "--reuse", "-e", lines)] == ["reused"] * 3
    assert [step["outcome"] for step in store.json("replay", "y")] == ["identical"] * 2
    store("graph")
    store("wrap", LIBRARY, "-o", "f0")
    store.assert_clean()


def test_several_processes_create_one_store_on_exfat(mount):
    store = mount("exfat")
    writers = [store.start("run", "-e", "y=f0()") for _ in range(8)]
    assert [writer.communicate()[1] for writer in writers] == [""] * 8
    assert len(store.json("log")) == 8
    store.assert_clean()


@pytest.mark.parametrize("names", [["A.csv", "a.csv"], ["System.json", "data.csv"]])
def test_no_file_replaces_another_where_case_is_ignored(mount, tmp_path, names):
    store = mount("exfat")
    (tmp_path / "source").mkdir()
    for name in names:
        (tmp_path / "source" / name).write_text(name)
    assert "from another name there" in store.fails("add-block", "-d", tmp_path / "source")
    assert store.json("list") == []


def test_a_machine_that_gets_every_lock_leaves_the_stage_of_a_running_job_alone(store, tmp_path):
    body = """
        (args.o / 'first').write_text('1')
        (home / 'started').touch()
        while not (home / 'go').exists():
            time.sleep(0.01)
        args.o.mkdir(exist_ok=True)
        (args.o / 'second').write_text('2')
    """
    store.add_python("job", body)
    local_locks = preloadable("local_locks", tmp_path)
    with store.start("run", "-e", "y=job()") as job:
        wait_until((tmp_path / "started").exists)
        script = f"""
            hostname login && export LD_PRELOAD={local_locks} FGDB_STORE={store.path} && exec 2>&1
            {FGDB} list && {FGDB} run -e 'x=f0()' && {FGDB} repair && {FGDB} verify
        """
        try:
            said = run("unshare", "--map-root-user", "--uts", "sh", "-c", script)
        finally:
            (tmp_path / "go").touch()
        assert job.communicate()[1] == ""
    assert f"a command on `{socket.gethostname()}` has unfinished work" in said
    assert (store("cat", "y/first"), store("cat", "y/second")) == ("1", "2")
    store.assert_clean()
