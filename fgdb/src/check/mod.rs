//! The conformance test of a block. Every call of the block has a process of its own.

mod bench;
mod cases;
mod host_state;
mod rules;
mod spelling;
pub(crate) mod verdict;

use std::fs;
use std::path::{Path, PathBuf};

use fgdb_store::{Error, Result, WithPath, stop_if_cancelled};

use crate::blocks::declaration::{Declaration, NativeCode};
use crate::blocks::function::Program;
use crate::blocks::modules::folder_beside;
use crate::blocks::outside::warn_of_outside_libraries;
use crate::blocks::source::copy_function;
use crate::check::bench::{Bench, CheckedBlock};
use crate::check::rules::RULES;
use crate::check::verdict::{Check, Finding, Verdict};
use crate::config::Config;
use crate::observer::Observer;
use crate::script::Script;
use crate::worker::protocol::ModuleFolders;
use crate::worker::protocol::{Answer, Job, LoadStep};
use crate::worker::supervise::Supervisor;

struct LoadCheck {
    name: &'static str,
    step: LoadStep,
    /// What is known once it passes.
    reason: &'static str,
}

const LOAD_CHECKS: [LoadCheck; 5] = [
    LoadCheck {
        name: "entry-symbol",
        step: LoadStep::Entry,
        reason: "it loads, and fgdb_function_block_v1 gives a table",
    },
    LoadCheck {
        name: "version",
        step: LoadStep::Version,
        reason: "it has ABI major version 1",
    },
    LoadCheck {
        name: "layout",
        step: LoadStep::Layout,
        reason: "its table has the size, types and functions of ABI 1",
    },
    LoadCheck {
        name: "describe",
        step: LoadStep::Describe,
        reason: "it has the form `y=name(a,b)`",
    },
    LoadCheck {
        name: "manifest",
        step: LoadStep::Manifest,
        reason: "it is well formed, and its defaults are allowed",
    },
];

/// Tests the function block at `path`. `inputs` are data folders or files; without them, each input
/// is a small data.csv. All paths are absolute.
pub fn check(
    path: &Path,
    inputs: &[PathBuf],
    config: &Config,
    observer: &dyn Observer,
) -> Result<Vec<Check>> {
    let unusable = |error: Error| error.within(format_args!("cannot check {}", path.display()));
    let scratch = tempfile::tempdir_in(&config.temp_dir).with_path("write in", &config.temp_dir)?;
    let home = scratch.path().join("block");
    fs::create_dir(&home).with_path("create", &home)?;
    copy_function(path, &home, observer).map_err(unusable)?;
    let supervisor = Supervisor::new(config, observer);

    let mut report = Checklist {
        checks: Vec::new(),
        failed_gate: None,
        observer,
    };
    match Declaration::read(&home).map_err(unusable)? {
        Declaration::Native {
            code: NativeCode::Library(file),
            ..
        } => check_loading(&home, &file, supervisor, &mut report)?,
        Declaration::Native {
            code: NativeCode::Builtin(_),
            ..
        } => {
            return Err(unusable(Error::new("it has no library")));
        }
        Declaration::Command(script) => check_declaration(&script, &mut report)?,
    }
    let mut bench = None;
    if report.failed_gate.is_none() {
        warn_of_outside_libraries(&home, supervisor).map_err(unusable)?;
        let program = Program::inspect(&home, supervisor).map_err(unusable)?;
        let modules = ModuleFolders {
            beside: folder_beside(path),
            ..ModuleFolders::default()
        };
        let subject = CheckedBlock {
            home,
            program,
            modules,
        };
        bench = Some(Bench::new(supervisor, subject, inputs, scratch.path()).map_err(unusable)?);
    }
    for rule in RULES {
        report.add(rule.name, rule.is_gate, || {
            let bench = bench.as_ref().expect("a failed load stops every rule");
            match rule.not_for_scripts {
                Some(reason) if bench.is_script() => Ok(Finding::not_applicable(reason)),
                _ => (rule.test)(bench),
            }
        })?;
    }
    Ok(report.checks)
}

fn check_loading(
    home: &Path,
    library: &str,
    supervisor: Supervisor,
    report: &mut Checklist,
) -> Result {
    for check in LOAD_CHECKS {
        report.add(check.name, true, || {
            let job = Job::Probe {
                library: home.join(library),
                last: check.step,
            };
            let mut reason = check.reason.to_owned();
            if let Answer::ManifestJson(json) = supervisor.ask(&job, home)? {
                for word in spelling::unknown_words(&json)? {
                    reason += &format!("; a host ignores `{word}`");
                }
            }
            Ok(Finding::pass(reason))
        })?;
    }
    Ok(())
}

/// A block.json that is malformed has been refused already.
fn check_declaration(script: &Script, report: &mut Checklist) -> Result {
    for check in LOAD_CHECKS {
        let finding = match check.step {
            LoadStep::Describe if script.input_count.is_some() => Finding::pass(check.reason),
            LoadStep::Describe => Finding::not_applicable("it takes any number of inputs"),
            LoadStep::Manifest if script.manifest.is_some() => Finding::pass(check.reason),
            LoadStep::Manifest => Finding::not_applicable("it declares no parameters"),
            _ => Finding::not_applicable("it is a script"),
        };
        report.add(check.name, true, || Ok(finding))?;
    }
    Ok(())
}

struct Checklist<'a> {
    checks: Vec<Check>,
    /// The failed check after which no other can be made.
    failed_gate: Option<&'static str>,
    observer: &'a dyn Observer,
}

impl Checklist<'_> {
    /// Makes a check unless a gate has failed. An error of `test` is a failed check.
    fn add(
        &mut self,
        name: &'static str,
        is_gate: bool,
        test: impl FnOnce() -> Result<Finding>,
    ) -> Result {
        let finding = match self.failed_gate {
            Some(gate) => Finding::not_applicable(format!("`{gate}` failed")),
            None => test().unwrap_or_else(Finding::fail),
        };
        if is_gate && finding.verdict == Verdict::Fail {
            self.failed_gate = Some(name);
        }
        self.checks.push(Check {
            check: name,
            status: finding.verdict,
            reason: finding.reason,
        });
        stop_if_cancelled(&self.observer)
    }
}
