//! The MCP server on the wire. tests/interop/ drives it with real clients.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::execute::parallel::meeting;
use crate::support::sandbox::{SEED_42, Sandbox, column, file_of, tamper};

struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u32,
}

impl Client {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.fgdb_command(&["mcp"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self {
            server,
            replies,
            last_id: 0,
        };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "suite", "version": "1" },
        });
        let reply = client.request("initialize", hello);
        assert_eq!(reply["result"]["serverInfo"]["name"], "fgdb");
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        let reply: Value = serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
        assert_eq!(reply["id"], id);
        reply
    }

    /// The tool's structured result.
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        );
        reply["result"]["structuredContent"].take()
    }

    /// Closes the server's stdin, at which it must exit with success.
    fn finish(mut self) {
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn the_released_tools_are_listed() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox);
    let reply = client.request("tools/list", json!({}));
    let names = column(reply["result"]["tools"].as_array().unwrap(), "name");
    let released = "make_random_values run_operations list_blocks read_data get_lineage replay";
    for tool in released.split(' ') {
        assert!(names.iter().any(|name| name == tool), "{tool}");
    }
    client.finish();
}

#[test]
fn a_client_makes_reads_explains_and_replays_a_result() {
    let sandbox = Sandbox::with_double();
    let mut client = Client::start(&sandbox);
    let made = client.call("make_random_values", json!({ "name": "x", "seed": 42 }));
    assert_eq!(made["seed"], "42");
    assert_eq!(made["count"], 5);
    let ran = client.call("run_operations", json!({ "operations": "y=double(x)" }));
    assert_eq!(ran["runs"][0]["inputs"], json!([made["code"]]));

    let page = client.call("read_data", json!({ "ref": "y", "offset": 1, "limit": 2 }));
    assert_eq!(page["rows"], json!([["816"], ["904"]]));
    assert_eq!(page["next_offset"], 3);
    assert_eq!(client.call("list_blocks", json!({}))["total"], 4);
    let lineage = client.call("get_lineage", json!({ "ref": "y" }));
    assert_eq!(
        column(lineage["steps"].as_array().unwrap(), "name"),
        ["y", "x"]
    );
    assert_eq!(
        client.call("replay", json!({ "ref": "y" }))["identical"],
        true
    );

    let reply = client.request(
        "resources/read",
        json!({ "uri": "fgdb://block/x/data.csv" }),
    );
    assert_eq!(reply["result"]["contents"][0]["text"], SEED_42);
    client.finish();
    sandbox.assert_clean();
}

#[test]
fn a_mistake_comes_back_with_its_hint() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox);
    let failed = client.call("run_operations", json!({ "operations": "y=f0(sede=1)" }));
    assert_eq!(failed["hint"], "did you mean `seed`?");
    let unknown = client.request("tools/call", json!({ "name": "drop" }));
    assert_eq!(unknown["error"]["message"], "unknown tool `drop`");
    client.finish();
}

#[test]
fn a_study_runs_but_takes_no_path() {
    let sandbox = Sandbox::new();
    sandbox.write("private.csv", "v\n1\n");
    let mut client = Client::start(&sandbox);
    for line in [
        "data d = 'private.csv'",
        "data d[i] = '{i}.csv'",
        "function d = 'private.csv'",
    ] {
        let refused = client.call(
            "run_operations",
            json!({ "operations": format!("y=f0()\n{line}") }),
        );
        let error = refused["error"].as_str().unwrap();
        assert!(
            error.starts_with("operations:2:") && error.ends_with("a path is not allowed here")
        );
    }
    assert_eq!(sandbox.names(), [""; 0]);
    let study = json!({ "operations": "seed 1\nx[rep=1..2]=f0(n=1e1)", "reuse": true });
    for status in ["ok", "reused"] {
        assert_eq!(
            client.call("run_operations", study.clone())["runs"][1]["status"],
            status
        );
    }
    client.finish();
}

#[test]
fn a_damaged_file_is_not_served() {
    let sandbox = Sandbox::new();
    let y = &sandbox.runs("y=f0(seed=42)")[0];
    tamper(&file_of(y, "data.csv"), &SEED_42.replace("135", "136"));
    let mut client = Client::start(&sandbox);
    let tool = json!({ "name": "read_data", "arguments": { "ref": "y" } });
    let resource = json!({ "uri": "fgdb://block/y/data.csv" });
    for (method, params) in [("tools/call", tool), ("resources/read", resource)] {
        let reply = client.request(method, params).to_string();
        assert!(reply.contains("data.csv is changed"), "{reply}");
        assert!(!reply.contains("\"136"), "{reply}");
    }
    client.finish();
}

#[test]
fn a_lineage_says_what_a_python_step_ran_with() {
    let sandbox = Sandbox::with_double();
    sandbox.run("x=f0()\ny=double(x)").ok();
    let mut client = Client::start(&sandbox);
    let lineage = client.call("get_lineage", json!({ "ref": "y" }));
    assert_eq!(lineage["steps"][0]["environment"]["program"], "Python");
    client.finish();
}

#[test]
fn a_sweep_runs_side_by_side_and_goes_on_after_a_failure() {
    let sandbox = meeting();
    let mut client = Client::start(&sandbox);
    let operations = "bad=meet(mark=c, fail=1)\ny[mark]=meet(mark=[a, b], after='a b')";
    let arguments = json!({ "operations": operations, "jobs": 2, "keep_going": true });
    let ran = client.call("run_operations", arguments);
    assert_eq!(ran["total"], 3);
    assert!(ran["error"].as_str().unwrap().starts_with("1 step failed"));
    assert_eq!(
        client.call("read_data", json!({ "ref": "y[b]" }))["columns"],
        json!(["b"])
    );

    client.call(
        "run_operations",
        json!({ "operations": "x[seed]=f0(seed=[1, 2])" }),
    );
    let replayed = client.call("replay", json!({ "ref": "x[2]", "jobs": 2 }));
    assert_eq!(replayed["identical"], true);
    let refused = client.call("replay", json!({ "ref": "x[2]", "jobs": 0 }));
    assert_eq!(
        refused["error"],
        "`jobs` must be a whole number, at least 1"
    );
    client.finish();
}
