"""The MCP server under Cline's CLI, as the model sees it."""

import json
import re

from cline import play
from conftest import wait_until
from products import REPO

STAT = """
    values = (args.i[0] / 'data.csv').read_text().split()[1:]
    (args.o / 'data.csv').write_text(f'sum\\n{sum(map(int, values))}\\n')
"""
MERGE = f"""
    rows = (args.i[0] / 'index.csv').read_text().split()[1:]
    (args.o / 'data.csv').write_text(f'members\\n{{len(rows)}}\\n')
    (args.o / 'plot.png').write_bytes(Path({str(REPO / "docs/fgdb/page.png")!r}).read_bytes())
"""


def call(tool, **arguments):
    """Gives the tool's result. Cline's text is JSON only if it has cut nothing out."""
    (message,) = yield f"fgdb__{tool}", arguments
    return json.loads(message["content"])["structuredContent"]


def test_a_model_runs_the_sweep_of_the_description_and_sees_its_figure(store):
    store.add_python("stat", STAT)
    store.add_python("merge", MERGE)

    def script():
        request = yield
        tools = {tool["function"]["name"]: tool["function"]["description"] for tool in request["tools"]}
        assert len([name for name in tools if name.startswith("fgdb__")]) == 8
        functions = yield from call("list_blocks", category="function")
        assert [block["name"] for block in functions["blocks"]] == ["stat", "merge"]
        f0 = yield from call("describe_block", ref="f0")
        assert "seed" in [parameter["name"] for parameter in f0["parameters"]]

        sweep = re.findall(r"^\w\[.*", tools["fgdb__run_operations"], re.MULTILINE)
        ran = yield from call("run_operations", operations="\n".join(sweep), jobs=2)
        assert ran["total"] == 202
        assert (ran["runs"][-1]["name"], ran["runs"][-1]["preview"]) in [("m[10]", [["50"]]), ("m[100]", [["50"]])]

        # Cline passes an image on as text, with its middle cut out. Its own tool shows the file.
        (message,) = yield "fgdb__read_file", {"ref": "m[10]", "file": "plot.png"}
        assert "open `path` with your own tool" in message["content"]
        path = re.search(r"/[^\"\\]+/plot\.png", message["content"])[0]
        messages = yield "read_files", {"files": [{"path": path}]}
        assert "data:image/png;base64," in json.dumps(messages)

    play(store, script())


def test_a_model_that_follows_next_offset_sees_every_row_and_block(store):
    store("run", "-e", "x[seed]=f0(seed=[1..40])\ny=f0(n=1500, column=温度)")

    def read_all(tool, key, **arguments):
        items = []
        page = {"next_offset": 0}
        while "next_offset" in page:
            page = yield from call(tool, offset=page["next_offset"], limit=5000, **arguments)
            items += page[key]
        return items

    def script():
        yield
        rows = yield from read_all("read_data", "rows", ref="y")
        assert [cell for (cell,) in rows] == store("cat", "y").split()[1:]
        blocks = yield from read_all("list_blocks", "blocks")
        assert [block["code"] for block in blocks] == [block["code"] for block in store.json("list")]

    play(store, script())


def test_cline_gives_up_at_the_entrys_timeout_and_the_work_goes_on(store):
    store.add_python("slow", "time.sleep(6)\n(args.o / 'a').touch()")

    def script():
        yield
        (message,) = yield "fgdb__run_operations", {"operations": "y=slow()"}
        assert "timed out" in message["content"]
        wait_until(lambda: store.json("log"))
        ran = yield from call("run_operations", operations="y=slow()", reuse=True)
        assert ran["runs"][0]["status"] == "reused"

    play(store, script(), timeout=4)
