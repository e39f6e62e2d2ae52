//! The stub has a reader of its own, and the two hosts must take and refuse the same lines.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::build::{self, plugin_fixture, product};
use crate::support::sandbox::{Finish, Sandbox, arg, listing};

/// The name, the parameters and the values of the last result, or the number of the line that is refused.
type Reading = Result<(Value, Value, String), String>;

fn line_in(error: &str) -> String {
    let (_, place) = error.split_once("operation.txt:").expect(error);
    place.split(':').next().unwrap().into()
}

fn read_by_fgdb(sandbox: &Sandbox) -> Reading {
    let ended = sandbox.fgdb(&["--json", "run", "-i", "operation.txt"]);
    if ended.code != Some(0) {
        return Err(line_in(&ended.err));
    }
    let run = ended.json().pop().unwrap();
    let values = sandbox.cat(run["code"].as_str().unwrap());
    Ok((run["name"].clone(), run["params"].clone(), values))
}

fn read_by_stub(sandbox: &Sandbox) -> Reading {
    let ended = sandbox
        .command(product("fgdb-host-stub"), &["run", "-i", "operation.txt"])
        .finish();
    if ended.code != Some(0) {
        return Err(line_in(&ended.err));
    }
    let folder = Path::new(ended.out.lines().last().unwrap());
    let read = |file| fs::read_to_string(folder.join(file)).unwrap();
    let block: Value = serde_json::from_str(&read("system.json")).unwrap();
    Ok((
        block["name"].clone(),
        block["stub"]["params"].clone(),
        read("data.csv"),
    ))
}

#[test]
fn both_hosts_take_and_refuse_the_same_text() {
    let sandbox = Sandbox::new();
    for library in [product("f0_plugin"), &build::double()] {
        let args = ["add-block", "-f", arg(library)];
        sandbox.fgdb(&args).ok();
        sandbox
            .command(product("fgdb-host-stub"), &args)
            .finish()
            .ok();
    }
    let mut texts = Vec::new();
    for file in listing(&plugin_fixture("operations")) {
        let is_taken = !file.starts_with("refused");
        texts.push((
            fs::read(plugin_fixture("operations").join(file)).unwrap(),
            is_taken,
        ));
    }
    for line in [
        "y=f0(seed=1,)",
        "y=f0(x, seed=1)",
        "試料①　＝　ｆ０（ｓｅｅｄ＝１、ｎ＝１ｅ１，ｍｉｎ＝−５）　＃　注",
        "y=f0(seed=1, column='a \"#\" (b)')",
        "y=f0(seed=1, column=“ａ b”)",
        "y=f0(seed=1, column=\"a“b\")",
        "y=f0(seed=1, column=m³[1])",
        "y=f0(seed=1, column=\"C:\\new\")",
        "\u{200b}a.b-c=f0(seed=1)\r\r\ny=double(a.b-c)\r",
    ] {
        texts.push((format!("x=f0(seed=2)\n{line}").into(), true));
    }
    for line in [
        "y",
        "=f0()",
        "y=f0",
        "y=f0(",
        "y=f0(,)",
        "y=f0(n=)",
        "y=f0(n=1 seed=2)",
        "y=f0(n=1, n=1)",
        "y=f0(n=1,000)",
        "y=f0(n=1.5)",
        "y=f0(n=1, x)",
        "y=f0(column='a)",
        "y=f0(column=a#b)",
        "y=f0(column='a\0')",
        "y=f0(x, x)",
        "y=double()",
        "y=f0();",
        "a b=f0()",
        &format!("{}=f0()", "y".repeat(256)),
    ] {
        texts.push((format!("x=f0(seed=2)\r\n\n{line}").into(), false));
    }
    for (text, is_taken) in texts {
        sandbox.write("operation.txt", &text);
        let (by_fgdb, shown) = (read_by_fgdb(&sandbox), String::from_utf8_lossy(&text));
        assert_eq!(by_fgdb.is_ok(), is_taken, "{shown}");
        assert_eq!(read_by_stub(&sandbox), by_fgdb, "{shown}");
    }
}
