"""The example hosts and the stub, with real tools."""

import subprocess

import pytest

from products import LIBRARY, REPO, STUB, run


@pytest.mark.parametrize(("params", "code"), [(["seed", "42"], 0), (["n", "1000000"], 0), (["n", "0"], 1)])
def test_the_c_host_is_clean_under_valgrind(tmp_path, params, code):
    run("cc", "-g", "-I", REPO / "include", REPO / "docs/examples/host.c", "-o", tmp_path / "host", "-ldl")
    valgrind = ["valgrind", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect"]
    done = subprocess.run(
        [*valgrind, tmp_path / "host", LIBRARY, tmp_path, *params], capture_output=True, text=True, check=False
    )
    assert done.returncode == code and "ERROR SUMMARY: 0 errors" in done.stderr, done.stderr


def test_graphviz_draws_the_stubs_graphs(tmp_path):
    run(STUB, "run", "-f", LIBRARY, "-e", "乱数=f0()", cwd=tmp_path)
    picture = run("dot", "-Tsvg", input=run(STUB, "graph", cwd=tmp_path))
    assert (picture.count('class="node"'), picture.count('class="edge"')) == (5, 3)
    assert picture.count(">乱数<") == 2
