"""Prints the graphs of an fgdb.pickle as JSON, without networkx and without running its code."""

from __future__ import annotations

import json
import pickle
import sys
from typing import Any

NETWORKX = {f"networkx.classes.{name}" for name in ("digraph", "graph", "coreviews", "reportviews")}


class Inert:
    """Stands in for every networkx class: it only keeps the state that it is given."""

    state: dict[str, Any]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state


class Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Inert]:
        # networkx 2.5 to 2.8.4 keeps the type `dict` itself in each graph, as a factory.
        if module not in NETWORKX and (module, name) != ("builtins", "dict"):
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, which is refused")
        return Inert


def text(value: object) -> str:
    """Python keeps the bytes of an undecodable folder name as lone surrogates, which JSON lacks."""
    return str(value).encode("utf-8", "replace").decode("utf-8")


def plain(graph: Inert) -> dict[str, Any]:
    nodes = [
        {"code": code, **{key: text(node.get(key, "")) for key in ("name", "category", "id")}}
        for code, node in graph.state["_node"].items()
        # networkx makes a bare node for the end of an edge that was never registered.
        if node
    ]
    edges = [
        {"from": source, "to": target, "function": text(edge["function"]) if "function" in edge else None}
        for source, targets in graph.state["_succ"].items()
        for target, edge in targets.items()
    ]
    return {"nodes": nodes, "edges": edges}


def main() -> None:
    try:
        with open(sys.argv[1], "rb") as file:
            store = Reader(file).load()
        graphs = {"mg": plain(store["management_graph"]), "og": plain(store["operation_graph"])}
        print(json.dumps(graphs))
    except Exception as error:  # noqa: BLE001 - a damaged pickle can raise anything
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
