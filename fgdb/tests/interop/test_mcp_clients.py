"""The MCP server under the official Python and TypeScript clients."""

import asyncio
import hashlib
import json
from pathlib import Path
from urllib.parse import quote

import pytest
from mcp import Client, MCPError, StdioServerParameters

from conftest import FGDB, wait_until
from products import REPO, SEED_42, run

# The protocol version that each mode of the client must arrive at.
VERSION_BY_MODE = {"legacy": "2025-11-25", "auto": "2026-07-28", "2026-07-28": "2026-07-28"}


@pytest.fixture(params=list(VERSION_BY_MODE))
def session(request, store):
    """Runs a scenario with `initialize`, with discovery, and with neither."""
    mode = request.param
    server = StdioServerParameters(command=str(FGDB), args=["--store", str(store.path), "mcp"], env=store.env, cwd="/")

    async def play(scenario):
        async with Client(server, mode=mode, read_timeout_seconds=60) as client:
            assert client.protocol_version == VERSION_BY_MODE[mode]
            await scenario(client)

    return lambda scenario: asyncio.run(play(scenario))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def read_text(client, uri):
    resource = await client.read_resource(uri)
    return resource.contents[0].text


def test_an_assistant_makes_data_runs_operations_and_explains_them(session, store):
    async def scenario(client):
        tools = (await client.list_tools()).tools
        reading = [tool.name for tool in tools if tool.annotations.read_only_hint]
        writing = [tool.name for tool in tools if not tool.annotations.read_only_hint]
        assert reading == ["list_blocks", "read_data", "get_lineage", "describe_block", "read_file"]
        assert writing == ["make_random_values", "run_operations", "replay"]

        x = await call(client, "make_random_values", seed=42, name="乱数")
        assert Path(x["path"], "data.csv").read_text() == SEED_42
        assert x["seed"] == "42"
        assert x["count"] == 5
        assert x["sha256"] == hashlib.sha256(SEED_42.encode()).hexdigest()
        store("add-block", "-f", REPO / "docs/examples/double")
        (y,) = (await call(client, "run_operations", operations="y=double(乱数)"))["runs"]
        assert y["inputs"] == [x["code"]]
        assert y["preview"][0] == ["270"]

        page = await call(client, "read_data", ref="y", offset=1, limit=2)
        assert page["columns"] == ["data"]
        assert page["rows"] == [["816"], ["904"]]
        assert page["next_offset"] == 3
        blocks = (await call(client, "list_blocks"))["blocks"]
        assert [block["name"] for block in blocks] == ["f0", "乱数", "double", "y"]
        assert (await call(client, "get_lineage", ref="y"))["steps"] == store.json("log", "y")
        assert (await call(client, "replay", ref="y"))["identical"]

        graphs = store.json("graph", "--format", "json")[0]
        for resource in (await client.list_resources()).resources:
            graph = json.loads(await read_text(client, resource.uri))
            graph_name = resource.uri.removeprefix("fgdb://graph/")
            assert {"nodes": graph["nodes"], "edges": graph["edges"]} == graphs[graph_name]

        record_template, data_template = (await client.list_resource_templates()).resource_templates
        data_uri = data_template.uri_template.format(ref=quote("乱数"))
        assert await read_text(client, data_uri) == SEED_42
        record_uri = record_template.uri_template.format(ref="y")
        record = json.loads(await read_text(client, record_uri))
        assert record["function"] == "double"

    session(scenario)


def test_failed_work_is_a_result_and_an_unknown_name_is_a_protocol_error(session):
    async def scenario(client):
        result = await client.call_tool("run_operations", {"operations": "x=f0()\ny=f1(x)"})
        assert result.is_error
        assert result.content[0].text.startswith(
            "error: operations:2:3: no function block is named `f1`\nhint: did you mean `f0`?"
        )
        assert "did you mean" in result.structured_content["hint"]
        with pytest.raises(MCPError, match="unknown tool"):
            await client.call_tool("add_block", {})
        with pytest.raises(MCPError, match="no block is named"):
            await client.read_resource("fgdb://block/nothing")

    session(scenario)


def test_a_long_run_reports_progress_lets_others_through_and_can_be_cancelled(session, store):
    store.add_python("slow", "time.sleep(600)")

    async def scenario(client):
        reports = asyncio.Queue()

        async def on_progress(progress, total, message):
            await reports.put({"progress": progress, "message": message})

        running = asyncio.create_task(
            client.call_tool("run_operations", {"operations": "y=slow()"}, progress_callback=on_progress)
        )
        first = await reports.get()
        second = await reports.get()
        assert first["progress"] < second["progress"]
        assert second["message"] == "y=slow()"
        assert (await call(client, "make_random_values", name="meanwhile"))["count"] == 5
        running.cancel()
        await asyncio.to_thread(store.assert_clean)
        await asyncio.to_thread(wait_until, lambda: store.json("log")[0].get("error") == "cancelled")
        assert (await call(client, "list_blocks"))["total"] == 3

    session(scenario)


def test_the_typescript_client(store):
    store.add_python("slow", "time.sleep(600)")
    assert run("node", Path(__file__).with_name("mcp_client.mjs"), FGDB, store.path) == "ok\n"
    store.assert_clean()
    assert [entry["status"] for entry in store.json("log")] == ["failed", "ok", "ok"]
