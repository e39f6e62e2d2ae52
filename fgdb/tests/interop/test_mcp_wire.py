"""The MCP server's bytes on the wire, where real clients have broken."""

import json
import os
import sqlite3
from contextlib import closing

from conftest import wait_until
from wire import Wire


def paged_graph(wire, name):
    uri = f"fgdb://graph/{name}"
    graph = {"nodes": [], "edges": []}
    while uri:
        page = json.loads(wire.ask("resources/read", uri=uri)["contents"][0]["text"])
        for key in graph:
            graph[key] += page[key]
        uri = page.get("next")
    return graph


def test_a_block_that_prints_or_reads_stdin_does_not_touch_the_protocol(wire, store):
    store.add_python(
        "chatty", "print('{not json')\n(args.o / 'data.csv').write_text(f'data\\n{len(sys.stdin.read())}')"
    )
    (run,) = wire.call("run_operations", operations="y=chatty()")["runs"]
    assert (run["preview"], run["output"]) == ([["0"]], "{not json\n")


def test_without_a_named_store_it_says_what_to_set():
    wire = Wire(env={})
    assert "FGDB_STORE" in wire.call("make_random_values")["hint"]
    ended = wire.close()
    assert ended.code == 1
    assert "--store" in ended.stderr
    assert not os.path.exists("/fgdb.sqlite")


def test_large_integers_travel_as_strings(wire):
    low = str(-(2**63))
    made = wire.call("make_random_values", seed=str(2**64 - 1), min=low, max=low, n=1.0, column=None)
    assert (made["seed"], made["preview"]) == (str(2**64 - 1), [[low]])
    assert int(wire.call("make_random_values")["seed"]) < 2**53
    assert wire.call("make_random_values", seed=2**53 - 1)["seed"] == str(2**53 - 1)
    for arguments in ({"seed": 2**53 + 1}, {"min": -(2**60)}, {"max": 1e300}):
        assert wire.call("make_random_values", **arguments)["hint"] == "give it as a string"


def test_arguments_stay_values(wire):
    column = "a\", seed='1') #"
    assert wire.call("make_random_values", column=column)["columns"] == [column]
    for arguments, cause in (
        ({"name": "a=f0()\nb"}, "is not a name"),
        ({"path": "/"}, "unknown argument"),
        ({"n": 1.5}, "whole"),
    ):
        assert cause in wire.call("make_random_values", **arguments)["error"]
    assert "`ref` is required" in wire.call("read_data")["error"]


def test_schemas_are_plain(wire):
    text = json.dumps(wire.ask("tools/list"))
    for word in ("$ref", "$defs", "null", '"format": "', '"type": ['):
        assert word not in text


def test_ten_million_values_stay_out_of_the_reply(wire):
    made = wire.call("make_random_values", n=10**7, seed=42)
    assert (made["count"], len(made["preview"])) == (10**7, 10)
    last = wire.call("read_data", ref="y", offset=10**7 - 2)
    assert len(last["rows"]) == 2
    assert last["count"] == 10**7
    assert "next_offset" not in last
    text, more = wire.ask("resources/read", uri="fgdb://block/y/data.csv")["contents"]
    assert text["text"].startswith("data\n135\n")
    assert "?offset=" in json.loads(more["text"])["next"]


def test_long_lists_are_paged_without_loss(wire, store):
    store.add_python("step", "(args.o / 'data.csv').write_text('data\\n1\\n')")
    done = wire.call("run_operations", operations="x=f0()\n" * 400 + "big=f0(n=9000)\n" + "x=step(x)\n" * 40)
    assert done["total"] == 441
    assert done["omitted"] + len(done["runs"]) == 441
    assert done["runs"][-1]["function"] == "step"
    paged_codes = [block["code"] for block in wire.pages("list_blocks", "blocks")]
    assert paged_codes == [block["code"] for block in store.json("list")]
    assert list(wire.pages("get_lineage", "steps", ref="x")) == store.json("log", "x")
    paged_cells = [cell for (cell,) in wire.pages("read_data", "rows", ref="big")]
    assert paged_cells == store("cat", "big").split()[1:]
    assert paged_graph(wire, "og") == store.json("graph", "--format", "json")[0]["og"]


def test_huge_cells_parameters_and_errors_are_cut(wire, store):
    store.add_csv("wide", ("\\\x01," * 50_000 + "\n") * 3)
    store.add_csv("long", "data\n" + "\\" * 3_000_000)
    store.add_python("loud", "sys.exit('\\\\\\x01' * 100_000)")
    store.add_python("quiet", "(args.o / 'a').touch()")
    for name in ("wide", "long"):
        assert "…" in str(wire.call("read_data", ref=name)["rows"])
        assert wire.ask("resources/read", uri=f"fgdb://block/{name}/data.csv")["contents"]
    backslashes = "\\" * 2000
    params = ", ".join(f"p{n}='{backslashes}'" for n in range(100))
    loud_runs = wire.call("run_operations", operations=f"y=loud({params})")["runs"]
    assert [run["status"] for run in loud_runs] == ["failed"]
    assert wire.call("run_operations", operations=f"y=quiet({params})")["runs"][0]["status"] == "ok"
    assert wire.call("get_lineage", ref="y")["steps"][0]["name"] == "y"
    assert "no block is named" in wire.call("read_data", ref="\\" * 200_000)["error"]


def test_resources_reach_nothing_outside_the_store(wire, store):
    (store.folder / "data.csv").write_text("secret\n")
    path = wire.call("make_random_values")["path"]
    os.remove(f"{path}/data.csv")
    os.symlink(store.folder / "data.csv", f"{path}/data.csv")
    tails = ("../data.csv", "%2E%2E/data.csv", "y/../../data.csv", "y/system.json", "y/data.csv")
    block_uris = [f"fgdb://block/{tail}" for tail in tails]
    for uri in (f"file://{store.folder}/data.csv", *block_uris):
        assert "error" in wire.ask("resources/read", uri=uri)
    assert "data.csv is changed" in wire.call("read_data", ref="y")["error"]


def test_it_exits_when_stdin_closes_even_during_a_run(store):
    store.add_python("slow", "time.sleep(600)")
    assert store("mcp") == ""
    wire = Wire("--store", store.path, env=store.env)
    params = {"name": "run_operations", "arguments": {"operations": "y=slow()"}}
    wire.send(id="run", method="tools/call", params=params)
    wait_until(store.workers)
    assert wire.close().code == 0
    store.assert_clean()


def test_data_that_is_not_utf_8_is_said_to_be_so(wire, store):
    (store.folder / "old.csv").write_text("温度\n1\n", encoding="cp932")
    store("add-block", "-d", "old.csv")
    page = wire.call("read_data", ref="old")
    assert page["rows"] == [["1"]]
    assert "not UTF-8" in page["notes"][0]


def test_initialize_is_answered_while_another_process_has_locked_the_store(store):
    store("init")
    with closing(sqlite3.connect(store.path / "fgdb.sqlite", isolation_level=None)) as index:
        index.execute("BEGIN EXCLUSIVE")
        wire = Wire("--store", store.path, env=store.env)
        assert wire.ask("tools/list")["tools"]
    assert wire.call("list_blocks")["total"] == 0
    assert wire.close().code == 0


def test_100_calls_at_once_are_queued_within_few_open_files(store):
    wire = Wire("--store", store.path, env=store.env, prefix=["prlimit", "--nofile=200"])
    for n in range(100):
        params = {"name": "make_random_values", "arguments": {"name": f"y{n}", "seed": n}}
        wire.send(id=f"call {n}", method="tools/call", params=params)
    results = [json.loads(wire.process.stdout.readline())["result"] for _ in range(100)]
    assert sorted(int(result["structuredContent"]["seed"]) for result in results) == list(range(100))
    assert wire.close().code == 0


def test_reading_goes_on_while_runs_fill_their_queue(wire, store):
    store.add_python("slow", "time.sleep(600)")
    params = {"name": "run_operations", "arguments": {"operations": "y=slow()"}}
    for n in range(6):
        wire.send(id=f"run {n}", method="tools/call", params=params)
    wait_until(lambda: len(os.listdir(store.path / ".fgdb-staging")) >= 4)
    assert wire.call("list_blocks")["total"] == 1


def test_the_pages_of_a_graph_hold_every_edge_of_a_large_merge(wire, store):
    store.add_python("merge", "(args.o / 'a').touch()")
    assert wire.call("run_operations", operations="x[seed]=f0(seed=[1..200])\nm=merge(x[*])")["total"] == 201
    assert paged_graph(wire, "og") == store.json("graph", "--format", "json")[0]["og"]
    steps = list(wire.pages("get_lineage", "steps", ref="m"))
    assert [step["code"] for step in steps] == [step["code"] for step in store.json("log", "m")]
    assert "is cut" in wire.call("get_lineage", ref="m")["notes"][0]
    assert "first of its 200 inputs" in wire.call("describe_block", ref="m")["notes"][0]

    # A listing is kept only between its own pages.
    wire.call("make_random_values")
    assert paged_graph(wire, "og") == store.json("graph", "--format", "json")[0]["og"]
