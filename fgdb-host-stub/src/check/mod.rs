//! The conformance test of a native block. Every call of the block has a process of its own.

mod bench;
mod rules;
pub(crate) mod verdict;

use std::fs;
use std::path::{Path, PathBuf};

use crate::blocks::function::Runtime;
use crate::blocks::intake;
use crate::check::bench::{Bench, RUN_LIMIT};
use crate::check::rules::RUN_CHECKS;
use crate::check::verdict::{Check, Finding, Verdict, pass};
use crate::model::config::Config;
use crate::model::error::{Doing, Error, Result};
use crate::model::observer::{Observer, keep_going};
use crate::native::LoadStep;
use crate::worker::protocol::{Job, Source};
use crate::worker::supervise::Supervisor;

const LOAD_CHECKS: [(&str, LoadStep, &str); 5] = [
    (
        "entry-symbol",
        LoadStep::Entry,
        "it loads, and fgdb_function_block_v1 gives a table",
    ),
    ("version", LoadStep::Version, "it has ABI major version 1"),
    (
        "layout",
        LoadStep::Layout,
        "its table has the size, types and functions of ABI 1",
    ),
    (
        "describe",
        LoadStep::Describe,
        "it has the form `y=name(a,b)`",
    ),
    (
        "manifest",
        LoadStep::Manifest,
        "it is well formed, and its defaults are allowed",
    ),
];

/// Tests the library or native block folder at `path` against the contract. `inputs` are data
/// folders or CSV files; without them, each input is a small data.csv. All paths are absolute.
pub fn check(
    path: &Path,
    inputs: &[PathBuf],
    config: &Config,
    observer: &dyn Observer,
) -> Result<Vec<Check>> {
    let scratch = tempfile::tempdir_in(&config.temp_dir).doing("write in", &config.temp_dir)?;
    let home = scratch.path().join("block");
    fs::create_dir(&home).doing("create", &home)?;
    let unusable = |error: Error| error.within(format_args!("cannot check {}", path.display()));
    intake::copy_function(path, &home, observer).map_err(unusable)?;
    let Some(Source::Library(library)) = Runtime::of(&home).map_err(unusable)?.source(&home) else {
        return Err(unusable(Error::new(
            "it has no library; only native blocks can be checked",
        )));
    };
    let supervisor = Supervisor {
        config,
        observer,
        timeout: Some(RUN_LIMIT),
    };

    let mut checks: Vec<Check> = Vec::new();
    let mut note = |check, test: &dyn Fn() -> Finding| {
        let is_gate = |earlier: &Check| {
            earlier.check == "run" || LOAD_CHECKS.iter().any(|load| load.0 == earlier.check)
        };
        let (status, reason) = match checks
            .iter()
            .find(|earlier| earlier.status == Verdict::Fail && is_gate(earlier))
        {
            Some(gate) => (Verdict::NotApplicable, format!("`{}` failed", gate.check)),
            None => test().unwrap_or_else(|error| (Verdict::Fail, error.to_string())),
        };
        checks.push(Check {
            check,
            status,
            reason,
        });
        keep_going(observer).map(|()| status)
    };
    let mut loads = true;
    for (check, step, reason) in LOAD_CHECKS {
        let probe = || {
            supervisor
                .ask(&Job::Probe(library.clone(), step), &home)
                .and_then(|_| pass(reason))
        };
        loads &= note(check, &probe)? == Verdict::Pass;
    }
    let bench = loads
        .then(|| Bench::new(supervisor, library, inputs, scratch.path()).map_err(unusable))
        .transpose()?;
    for (check, test) in RUN_CHECKS {
        note(check, &|| {
            test(bench.as_ref().expect("a failed load is a gate"))
        })?;
    }
    Ok(checks)
}
