// Drives the server with the official TypeScript SDK: node mcp_client.mjs FGDB STORE
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, store] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
client.onerror = (error) => assert.match(error.message, /unknown token/);
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: { FGDB_STORE: store }, cwd: "/" }));
const call = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options);

assert.equal((await client.listTools()).tools.length, 8);
const made = await call("make_random_values", { seed: 42, n: 2 });
assert.deepEqual(made.structuredContent.preview, [["135"], ["408"]]);
assert.equal((await client.readResource({ uri: "fgdb://block/y/data.csv" })).contents[0].text, "data\n135\n408\n");

// JavaScript has rounded this seed before it is sent.
assert.equal((await call("make_random_values", { seed: 9007199254740993 })).isError, true);
assert.equal((await call("make_random_values", { seed: "9007199254740993" })).structuredContent.seed, "9007199254740993");
assert.equal((await call("replay", { ref: "y" })).structuredContent.identical, true);
await assert.rejects(call("no_such_tool", {}), /unknown tool/);

const abort = new AbortController();
await assert.rejects(call("run_operations", { operations: "z=slow()" }, { signal: abort.signal, onprogress: () => abort.abort() }));
assert.equal((await call("list_blocks", {})).structuredContent.total, 4);
await client.close();
console.log("ok");
