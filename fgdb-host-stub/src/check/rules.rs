//! The rules that a block must keep when it runs. An error is a broken rule.

use fgdb_block::host::SEED;
use fgdb_block::{Kind, Manifest};
use fgdb_store::model::block::first_difference;

pub(crate) use fgdb_store::model::error::{Error, ErrorKind, Result};

use crate::check::bench::{Bench, Trial, files};
use crate::check::verdict::Finding;
use crate::worker::protocol::{Answer, Mode};

const THREADS: usize = 8;

pub(super) struct Rule {
    pub(super) name: &'static str,
    pub(super) test: fn(&Bench) -> Result<Finding>,
    /// Whether the later rules can be tested only if this one is kept.
    pub(super) is_gate: bool,
    /// Why the rule does not concern a script, if it does not.
    pub(super) not_for_scripts: Option<&'static str>,
}

const fn rule(name: &'static str, test: fn(&Bench) -> Result<Finding>) -> Rule {
    Rule {
        name,
        test,
        is_gate: false,
        not_for_scripts: None,
    }
}

impl Rule {
    const fn native_only(self, reason: &'static str) -> Self {
        Self {
            not_for_scripts: Some(reason),
            ..self
        }
    }
}

pub(super) const RULES: [Rule; 8] = [
    Rule {
        is_gate: true,
        ..rule("run", runs)
    },
    rule("no-callbacks", no_callbacks).native_only("a script has no callbacks"),
    rule("bad-parameter", bad_parameter)
        .native_only("the host checks a script's declared parameters"),
    rule("same-seed", same_seed),
    rule("inputs-unchanged", inputs_unchanged),
    rule("non-ascii-paths", non_ascii_paths),
    rule("concurrent-calls", concurrent_calls).native_only("each call of a script is a process"),
    rule("cancellation", cancellation).native_only("the host interrupts a script"),
];

fn runs(bench: &Bench) -> Result<Finding> {
    match bench.plain_output() {
        Ok(files) if files.is_empty() => Err(Error::new("it reported success but wrote no file")),
        Ok(_) => Ok(Finding::pass(
            "it succeeds with its defaults, and writes a file",
        )),
        Err(error) if bench.inputs.is_empty() => Err(error),
        Err(error) => Err(Error::new(format!("{error} (-d supplies other inputs)"))),
    }
}

fn no_callbacks(bench: &Bench) -> Result<Finding> {
    let trial = |mode| Trial {
        mode,
        ..bench.plain_trial()
    };
    bench
        .attempt(trial(Mode::NullHost))
        .map_err(|error| error.within("with a NULL host"))?;
    agrees_with_plain_calls(bench, trial(Mode::NullCallbacks))
        .map_err(|error| error.within("with NULL callbacks"))?;
    Ok(Finding::pass(
        "it runs with a NULL host, and with NULL callbacks",
    ))
}

fn bad_parameter(bench: &Bench) -> Result<Finding> {
    let mistakes = bad_values(&bench.manifest);
    for (name, value) in &mistakes {
        let mut params = bench.params.clone();
        params.insert((*name).into(), value.clone());
        let trial = Trial {
            params: &params,
            ..bench.plain_trial()
        };
        match bench.attempt(trial) {
            // The block returned an error, and neither crashed nor hung.
            Err(error) if error.kind() == ErrorKind::Other => {}
            Err(error) => return Err(error.within(format_args!("with {name}={value:?}"))),
            Ok(_) => return Err(Error::new(format!("it accepted {name}={value:?}"))),
        }
    }
    let count = mistakes.len();
    Ok(Finding::pass(format!(
        "it refused each of {count} bad parameters with an error"
    )))
}

/// Names and values that the manifest rules out. None is above a maximum, since a block that takes
/// such a value may fill the disk.
fn bad_values(manifest: &Manifest) -> Vec<(&str, String)> {
    let mut bad = vec![("no-such-parameter", "1".to_owned())];
    for parameter in &manifest.parameters {
        let name = parameter.name.as_str();
        let is_numeric = parameter.kind != Kind::String;
        if is_numeric || !parameter.choices.is_empty() {
            bad.push((name, "not-a-value".into()));
            bad.push((name, String::new()));
        }
        if is_numeric
            && let Some(min) = &parameter.min
            && let Ok(min) = min.parse::<i128>()
            && let Some(below) = min.checked_sub(1)
        {
            bad.push((name, below.to_string()));
        }
    }
    bad
}

fn same_seed(bench: &Bench) -> Result<Finding> {
    let first = bench.plain_output()?;
    let second = bench.plain_output()?;
    let given = if bench.params.contains_key(SEED) {
        "with the same seed"
    } else {
        "with the same arguments, and no seed,"
    };
    if let Some(how) = first_difference(&first, &second) {
        let message = format!("in two runs {given} {how}, so it cannot be replayed");
        return Err(Error::new(message));
    }
    Ok(Finding::pass(format!(
        "two runs {given} gave the same bytes"
    )))
}

fn inputs_unchanged(bench: &Bench) -> Result<Finding> {
    if bench.inputs.is_empty() {
        return Ok(Finding::not_applicable("it takes no input"));
    }
    let tried = bench.attempt(bench.plain_trial())?;
    for (index, original) in bench.inputs.iter().enumerate() {
        if let Some(how) = first_difference(&files(original)?, &files(&tried.inputs[index])?) {
            return Err(Error::new(format!("it changed input {}: {how}", index + 1)));
        }
    }
    Ok(Finding::pass("its inputs are as they were"))
}

fn non_ascii_paths(bench: &Bench) -> Result<Finding> {
    let trial = Trial {
        folder: "測定 é 🎲",
        ..bench.plain_trial()
    };
    agrees_with_plain_calls(bench, trial)?;
    Ok(Finding::pass("it works in folders with such names"))
}

fn concurrent_calls(bench: &Bench) -> Result<Finding> {
    let trial = Trial {
        threads: THREADS,
        ..bench.plain_trial()
    };
    agrees_with_plain_calls(bench, trial)?;
    Ok(Finding::pass(format!(
        "{THREADS} calls at once agree with a single one"
    )))
}

fn cancellation(bench: &Bench) -> Result<Finding> {
    let trial = Trial {
        mode: Mode::Cancelled,
        ..bench.plain_trial()
    };
    match bench.attempt(trial).map(|tried| tried.answer) {
        Ok(Answer::IgnoredCancel) => Err(Error::new("it was told to stop, and reported success")),
        Ok(_) => Ok(Finding::not_applicable(
            "it finishes quickly, without asking whether it is cancelled",
        )),
        Err(error) if error.kind() == ErrorKind::Cancelled => Ok(Finding::pass(
            "it stops with a failure when it is cancelled",
        )),
        Err(error) => Err(error.within("after it was cancelled")),
    }
}

/// The trial must write a file. If plain calls agree with each other, it must agree with them too.
fn agrees_with_plain_calls(bench: &Bench, trial: Trial) -> Result {
    let tried = bench.attempt(trial)?;
    let plain = bench.plain_output()?;
    let plain_calls_agree = plain == bench.plain_output()?;
    for output in &tried.outputs {
        if (plain_calls_agree || output.is_empty())
            && let Some(how) = first_difference(&plain, output)
        {
            return Err(Error::new(format!("compared with a plain call, {how}")));
        }
    }
    Ok(())
}
