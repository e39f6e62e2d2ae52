"""What a block's author has: a checkout, in which `fgdb/` may be missing, and the manual."""

import os
import re
import shutil
import subprocess

import pytest

from products import REPO, TARGET, run


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A clone without the full host. A copy of the debug build saves compiling the dependencies."""
    clone = tmp_path_factory.mktemp("alone") / "clone"
    run("git", "clone", REPO, clone)
    shutil.rmtree(clone / "fgdb")
    manifest = clone / "Cargo.toml"
    manifest.write_text(re.sub(r'^  "fgdb(/\w+)?",\n', "", manifest.read_text(), flags=re.MULTILINE))
    (clone / "target/debug").mkdir(parents=True)
    parts = [TARGET / "debug" / name for name in (".fingerprint", "build", "deps")]
    run("cp", "-a", *parts, clone / "target/debug")
    yield clone
    shutil.rmtree(clone)


def environment(checkout):
    return {**os.environ, "CARGO_TARGET_DIR": str(checkout / "target"), "FGDB": str(checkout)}


def test_the_plugins_and_the_stubs_tests_pass_without_the_full_host(checkout):
    out = run("cargo", "test", "-p", "f0-plugin", "-p", "fgdb-tests", cwd=checkout, env=environment(checkout))
    assert "it_writes_five_or_n_integers_from_0_to_999 ... ok" in out
    assert "it_003_the_stub_prints_mg_as_a_chain_and_og_as_what_came_from_what ... ok" in out


def test_the_test_of_a_new_blocks_library_sees_an_edit(checkout, tmp_path):
    env = environment(checkout)
    steps = re.search(r"```sh\n(cargo new .*?)```", (REPO / "docs/writing-blocks.md").read_text(), re.DOTALL)[1]
    run("bash", "-ec", steps, cwd=tmp_path, env=env)
    crate = tmp_path / "f1"
    shutil.copy(REPO / "Cargo.lock", crate)
    test = ["cargo", "test", "--test", "library"]
    assert "1 passed" in run(*test, cwd=crate, env=env)

    source = crate / "src/lib.rs"
    source.write_text(source.read_text().replace("x? + b", "x? + b + 1.0"))
    failed = subprocess.run(test, cwd=crate, env=env, capture_output=True, text=True, check=False)
    assert r'left: "data\n3\n5\n"' in failed.stdout, failed.stdout + failed.stderr
