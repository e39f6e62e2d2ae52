"""Copies of a store that the real git and rsync carry and unite."""

import subprocess

import pytest

from conftest import Store
from products import SEED_42, run

GIT = ["git", "-c", "user.name=fgdb", "-c", "user.email=fgdb@example.org", "-c", "init.defaultBranch=main"]


def git(folder, *args):
    return run(*GIT, *args, cwd=folder)


def commit(store):
    git(store.path, "add", "--all")
    git(store.path, "commit", "--quiet", "--message=work")


def store_in(folder):
    folder.mkdir()
    return Store(folder)


@pytest.fixture
def laptop(tmp_path):
    store = store_in(tmp_path / "laptop")
    store.add_python("fails", "sys.exit('as asked')")
    store("run", "-e", "y=f0(seed=42)\nx=f0(n=1, seed=1)")
    store.fails("run", "-e", "bad=fails()")
    git(store.path, "init", "--quiet")
    return store


def clone_of(laptop, *options):
    commit(laptop)
    clone = store_in(laptop.folder.with_name("workstation"))
    git(clone.folder, "clone", "--quiet", *options, laptop.path, clone.path)
    return clone


def history(store):
    return [(run["name"], run["code"], run.get("error")) for run in store.json("log")]


def test_a_clone_that_converts_line_ends_verifies_and_has_no_index(laptop):
    (laptop.path / ".git/info/exclude").write_text("*.csv\n*.json\n*.jsonl\n")
    (laptop.path / "notes.txt").write_text("mine\n")
    clone = clone_of(laptop, "--config=core.autocrlf=true")
    assert not list(clone.path.glob("*.sqlite*"))
    assert (clone.path / "notes.txt").read_bytes() == b"mine\r\n"
    clone("verify")
    assert (clone("cat", "y"), history(clone)) == (SEED_42, history(laptop))
    assert git(clone.path, "status", "--porcelain") == ""


@pytest.mark.parametrize("tool", ["git", "rsync"])
def test_both_copies_have_the_work_of_both_after_a_merge(laptop, tool):
    workstation = clone_of(laptop)
    (earlier, _) = laptop.json("run", "-e", "x=f0(n=2, seed=1)\nl=f0()")
    (later, _) = workstation.json("run", "-e", "x=f0(n=3, seed=1)\nw=f0()")
    if tool == "git":
        commit(laptop)
        commit(workstation)
    for one, other in [(laptop, workstation), (workstation, laptop)]:
        if tool == "git":
            git(one.path, "pull", "--quiet", "--no-rebase", "--no-edit", other.path, "main")
        else:
            run("rsync", "--archive", "--checksum", "--exclude=.git", f"{other.path}/", one.path)

    assert history(laptop) == history(workstation)
    for store in (laptop, workstation):
        assert [store.json("show", name)[0]["code"] for name in ("x", "x~1")] == [later["code"], earlier["code"]]
        assert [line["conflicts_with"] for line in store.json("status")] == [[earlier["code"]]]
        store("run", "--reuse", "-e", "x=f0(n=3, seed=1)")
        assert store.json("status") == []
        store("verify")


def test_the_names_follow_a_checkout_of_an_earlier_commit(laptop):
    commit(laptop)
    laptop("run", "-e", "y=f0(n=1)")
    commit(laptop)
    git(laptop.path, "checkout", "--quiet", "HEAD~1")
    assert laptop("cat", "y") == SEED_42
    laptop("verify")


def test_git_sees_nothing_of_a_hidden_store(store):
    git(store.folder, "init", "--quiet")
    store.path = store.folder / ".fgdb"
    store("run", "-e", "y=f0()")
    assert git(store.folder, "status", "--porcelain") == ""


def test_a_merge_after_both_have_tidied_changes_no_stored_file(laptop):
    def rerun_and_tidy(store, count):
        (result,) = store.json("run", "-e", f"y=f0(n={count}, seed=1)")
        store("drop", "--superseded")
        file = store.path / result["code"] / "data.csv"
        return file.relative_to(store.path), file.read_bytes()

    rerun_and_tidy(laptop, 100)
    workstation = clone_of(laptop)
    results = [rerun_and_tidy(laptop, 110), rerun_and_tidy(workstation, 120)]
    for store in (laptop, workstation):
        commit(store)
    # Git takes the two results for renames of one file, and stops to ask.
    pull = [*GIT, "pull", "--no-rebase", "--no-edit"]
    assert subprocess.run(pull, cwd=workstation.path, capture_output=True, check=False).returncode == 1
    assert [(file, (workstation.path / file).read_bytes()) for file, _ in results] == results

    git(workstation.path, "merge", "--abort")
    git(workstation.path, "pull", "--no-rebase", "--no-edit", "-s", "resolve")
    workstation("verify")


@pytest.mark.parametrize("attribute", ["filter=strip", "ident", "working-tree-encoding=UTF-16LE", "text eol=crlf"])
def test_the_attributes_of_the_outer_repository_change_no_stored_file(tmp_path, attribute):
    project = store_in(tmp_path / "project")
    (project.folder / "notes.txt").write_text("$Id$\noutput!\n ")
    project("add-block", "-d", "notes.txt")
    (project.folder / ".gitattributes").write_text(f"*.txt {attribute}\n")
    git(project.folder, "init", "--quiet")
    git(project.folder, "config", "filter.strip.clean", "grep -v output")
    git(project.folder, "add", ".gitattributes", "store")
    git(project.folder, "commit", "--quiet", "--message=work")
    clone = Store(tmp_path / "clone")
    git(tmp_path, "clone", "--quiet", project.folder, clone.folder)
    clone("verify")
    (file,) = clone.path.glob("*/notes.txt")
    assert git(clone.folder, "show", f"HEAD:{file.relative_to(clone.folder)}") == file.read_text()
