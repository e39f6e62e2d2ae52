"""Cline's CLI, with a script in place of its model, in a network namespace that has only loopback.

A script is a generator. It is sent Cline's first request, yields each tool call as `(name, arguments)`, and is sent
the messages that the model would then read.
"""

import ctypes
import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from conftest import FGDB
from products import REPO, run

CLINE = Path(__file__).with_name("node_modules") / ".bin/cline"
CLONE_NEWNET = 0x40000000


class Model(HTTPServer):
    """Answers in the streaming form of OpenAI's chat completions."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Completions)
        self.script = script
        self.calls = 0
        self.is_done = False
        self.failure = None
        next(script)

    def answer(self, request):
        """Gives the next tool call, or a last word once the script has ended."""
        messages = request["messages"]
        own = [place for place, message in enumerate(messages) if message["role"] == "assistant"]
        try:
            name, arguments = self.script.send(messages[own[-1] + 1 :] if own else request)
        except StopIteration:
            self.is_done = True
        except BaseException as failure:
            self.failure = failure
        else:
            self.calls += 1
            function = {"name": name, "arguments": json.dumps(arguments)}
            return {"tool_calls": [{"index": 0, "id": f"call{self.calls}", "type": "function", "function": function}]}
        return {"content": "Done."}


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        delta = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reason = "tool_calls" if "tool_calls" in delta else "stop"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}):
            chunk = {"id": "1", "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *args):
        pass


def documented_settings(store, changes):
    """The entry of docs/fgdb/mcp.md, with this test's paths and changes."""
    entry = re.search(r"```json\n(.*?)```", (REPO / "docs/fgdb/mcp.md").read_text(), re.DOTALL)[1]
    for name, path in {"fgdb": FGDB, "store": store.path, "python": store.env["FGDB_PYTHON"]}.items():
        entry = entry.replace(f"/absolute/path/to/{name}", str(path))
    settings = json.loads(entry)
    server = settings["mcpServers"]["fgdb"]
    assert changes.keys() <= server.keys()
    server.update(changes)
    return json.dumps(settings)


def play_without_network(store, script, changes):
    # This moves only the calling thread, and what it starts.
    assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0, "a network namespace needs root"
    run("ip", "link", "set", "lo", "up")
    home = store.folder / "home"
    home.mkdir()
    (home / "mcp.json").write_text(documented_settings(store, changes))
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CLINE_MCP_SETTINGS_PATH": str(home / "mcp.json")}
    # Whatever Cline leaves running ends with its process namespace.
    cline = ["unshare", "--pid", "--mount-proc", "--kill-child", CLINE]
    with Model(script) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{model.server_port}/v1"
        run(*cline, "auth", "openai-compatible", "-k", "none", "-m", "gpt-4o", "--baseurl", address, env=env, cwd=home)
        command = [*cline, "--act", "--auto-approve", "true", "--compaction", "off", "Use fgdb."]
        ended = subprocess.run(command, env=env, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
        model.shutdown()
    if model.failure:
        raise model.failure
    assert model.is_done, ended


def play(store, script, **changes):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(play_without_network, store, script, changes).result()
