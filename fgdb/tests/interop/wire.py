"""An MCP client that shows the bytes."""

import itertools
import json
import subprocess
from typing import NamedTuple

import pytest

from conftest import FGDB


class Exit(NamedTuple):
    code: int
    stderr: str


class Wire:
    """A client that asserts that every line is JSON-RPC, and that a reply is within its limit."""

    def __init__(self, *args, env=None, prefix=()):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([*prefix, FGDB, *args, "mcp"], cwd="/", env=env, **pipes)
        self.ids = itertools.count()
        client_info = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo=client_info)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        request_id = next(self.ids)
        self.send(id=request_id, method=method, params=params)
        line = self.process.stdout.readline()
        has_image = b'"type":"image"' in line
        assert has_image or len(line) < (8000 if method == "tools/call" else 65536)
        reply = json.loads(line)
        assert reply["jsonrpc"] == "2.0"
        assert reply["id"] == request_id
        return reply.get("result", reply)

    def call(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["structuredContent"]

    def pages(self, tool, key, **arguments):
        offset = 0
        while offset is not None:
            page = self.call(tool, offset=offset, limit=10**6, **arguments)
            yield from page[key]
            offset = page.get("next_offset")

    def close(self):
        _, stderr = self.process.communicate(timeout=30)
        return Exit(code=self.process.returncode, stderr=stderr.decode())


@pytest.fixture
def wire(store):
    wire = Wire("--store", store.path, env=store.env)
    yield wire
    assert wire.close().code == 0
