"""Pickles as each release of networkx that the Python FGDB allows really writes them."""

import sys

import pytest

from products import run

# The data `x` has two versions, and `y` is recorded as made from the first.
MAKE_STORE = """
import hashlib, pathlib, pickle
import networkx

mg, og = networkx.DiGraph(), networkx.DiGraph()

def add(name, category, second, *graphs):
    code = hashlib.sha256(f"{name}{second}".encode()).hexdigest()
    for graph in graphs:
        graph.add_node(code, name=name, category=category, id=f"{name}{second}")
    if category != "root":
        pathlib.Path(code).mkdir()
        pathlib.Path(code, "data.csv").write_text(str(second))
    return code

chain = [add("MG_ROOT", "root", 0, mg)]
root = add("OG_ROOT", "root", 0, og)
chain += [add(name, "data", second, mg, og) for second, name in enumerate(["x", "early", "x", "y"])]
networkx.add_path(mg, chain)
og.add_edges_from([(root, chain[1]), (root, chain[3])])
og.add_edges_from([(chain[1], chain[2]), (chain[1], chain[4])], function="f")
# Some releases keep the views that were used.
assert list(mg.nodes) and list(og.edges) and og.succ and og.in_degree and og.adj
with open("fgdb.pickle", "wb") as file:
    pickle.dump({"management_graph": mg, "operation_graph": og}, file)
"""


@pytest.mark.parametrize("version", ["2.5", "2.6.3", "2.8.4", "2.8.8", "3.4.2"])
def test_a_store_is_imported_and_an_input_with_several_versions_is_marked(store, tmp_path, version):
    packages = tmp_path / "packages"
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", packages, f"networkx=={version}")
    store.path.mkdir()
    # Without site-packages, an old networkx does not meet a NumPy that is too new for it.
    run(sys.executable, "-S", "-c", MAKE_STORE, cwd=store.path, env={**store.env, "PYTHONPATH": str(packages)})

    warnings = store.stderr("import", status=0)
    assert warnings.count("had several versions") == 1
    assert "`x` had several versions when `y`" in warnings
    assert {run["name"]: run.get("uncertain_inputs") for run in store.json("log")} == {"y": ["x"], "early": None}
    for command in (["log"], ["log", "y"]):
        assert "it may have used a newer version of `x`" in store(*command)
    assert store("cat", "x") == "2"
