//! The rules that a block must keep when it runs. An error is a broken rule.

use std::time::{Duration, Instant};

use fgdb_block::host::SEED;
use fgdb_store::records::{FileRecord, first_difference};
use fgdb_store::{Error, ErrorKind, Result};

use crate::check::bench::{Bench, Trial, files};
use crate::check::cases::{Case, Obstacle, bad_values};
use crate::check::host_state;
use crate::check::verdict::Finding;
use crate::worker::protocol::{Answer, Mode};

const THREADS: usize = 8;
/// Quick calls seldom overlap, so they are repeated, for at most about this long.
const ROUNDS_TIME: Duration = Duration::from_secs(8);
const MAX_ROUNDS: usize = 100;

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

pub(super) const RULES: [Rule; 11] = [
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
    rule("values", values).native_only("a script gives only files"),
    rule("rounding-mode", host_state::rounding_mode).native_only("a script has its own process"),
    rule("locale", host_state::locale).native_only("a script has its own process"),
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
    for (mode, host) in [
        (Mode::NullHost, "with a NULL host"),
        (Mode::NullCallbacks, "with NULL callbacks"),
    ] {
        let trial = Trial {
            mode,
            ..Trial::of(&bench.plain)
        };
        agrees_with_plain_calls(bench, trial).map_err(|error| error.within(host))?;
        for (case, trouble) in failing_cases(bench) {
            crashes_only_without_callbacks(bench, &case, mode, Mode::Normal)
                .map_err(|error| error.within(format_args!("{host} and {trouble}")))?;
        }
    }
    crashes_only_without_callbacks(bench, &bench.plain, Mode::OnlyCancelled, Mode::Cancelled)
        .map_err(|error| error.within("cancelled by a host with no other callback"))?;
    Ok(Finding::pass(
        "it runs and fails in good order with a NULL host, and with NULL callbacks",
    ))
}

/// Cases that lead the block to report an error, each with a description.
fn failing_cases(bench: &Bench) -> Vec<(Case, String)> {
    let mut cases = Vec::new();
    for (name, value) in bad_values(&bench.manifest) {
        cases.push((bench.plain.with(name, &value), format!("{name}={value:?}")));
    }
    for (obstacle, trouble) in [
        (Obstacle::EmptyInputs, "empty inputs"),
        (Obstacle::BlockedOutput, "an output that cannot be written"),
    ] {
        let case = Case {
            obstacle: Some(obstacle),
            ..bench.plain.clone()
        };
        cases.push((case, trouble.into()));
    }
    cases
}

/// Fails with the crash, unless a host that has all callbacks sees one too.
fn crashes_only_without_callbacks(bench: &Bench, case: &Case, bare: Mode, full: Mode) -> Result {
    let crash = |mode| {
        let ended = bench.attempt(Trial {
            mode,
            ..Trial::of(case)
        });
        ended
            .err()
            .filter(|error| error.kind() == ErrorKind::Crashed)
    };
    match crash(bare) {
        Some(error) if crash(full).is_none() => Err(error),
        _ => Ok(()),
    }
}

fn bad_parameter(bench: &Bench) -> Result<Finding> {
    let mistakes = bad_values(&bench.manifest);
    for (name, value) in &mistakes {
        match bench.output_of(&bench.plain.with(name, value)) {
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

fn same_seed(bench: &Bench) -> Result<Finding> {
    let first = bench.plain_output()?;
    let second = bench.plain_output()?;
    let given = if bench.plain.params.contains_key(SEED) {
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
    let tried = bench.attempt(Trial::of(&bench.plain))?;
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
        ..Trial::of(&bench.plain)
    };
    agrees_with_plain_calls(bench, trial)?;
    Ok(Finding::pass("it works in folders with such names"))
}

fn values(bench: &Bench) -> Result<Finding> {
    let trial = Trial {
        mode: Mode::Values,
        ..Trial::of(&bench.plain)
    };
    Ok(match bench.attempt(trial)?.answer {
        Answer::OffersNoValues => Finding::not_applicable("it gives no values in memory"),
        _ => Finding::pass("it refuses wrong buffers, and its values are those of any data.csv"),
    })
}

fn concurrent_calls(bench: &Bench) -> Result<Finding> {
    let started = Instant::now();
    let mut cases = Vec::new();
    let mut outputs_alone = Vec::new();
    for distance in 0..THREADS {
        let (case, output) = accepted_variant(bench, distance)?;
        cases.push(case);
        outputs_alone.push(output);
    }
    let rounds = ROUNDS_TIME.div_duration_f64(started.elapsed()) as usize;
    let tried = bench.attempt(Trial {
        mode: Mode::Interleaved,
        cases: &cases,
        rounds: rounds.clamp(2, MAX_ROUNDS),
        ..Trial::of(&bench.plain)
    })?;
    for round in tried.outputs.chunks(THREADS) {
        for ((case, alone), output) in cases.iter().zip(&outputs_alone).zip(round) {
            if let Some(how) = first_difference(alone, output) {
                // A block that is random by itself fails `same-seed` instead.
                if output.is_empty() || *alone == bench.output_of(case)? {
                    return Err(Error::new(format!(
                        "compared with the same call by itself, {how}; calls must share no state, \
                         such as a static variable"
                    )));
                }
                return Ok(Finding::not_applicable(
                    "two calls by themselves differ too",
                ));
            }
        }
    }
    Ok(Finding::pass(format!(
        "each of {THREADS} different calls at once agrees with the same call by itself"
    )))
}

/// The most changed variant of the plain case that the block accepts, and what it writes for it.
fn accepted_variant(bench: &Bench, distance: usize) -> Result<(Case, Vec<FileRecord>)> {
    if distance > 0 {
        for case in bench.plain.variants(&bench.manifest, distance) {
            if let Ok(output) = bench.output_of(&case) {
                return Ok((case, output));
            }
        }
    }
    Ok((bench.plain.clone(), bench.plain_output()?))
}

fn cancellation(bench: &Bench) -> Result<Finding> {
    let trial = Trial {
        mode: Mode::Cancelled,
        ..Trial::of(&bench.plain)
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
    let output = bench.attempt(trial)?.outputs.remove(0);
    let plain = bench.plain_output()?;
    if let Some(how) = first_difference(&plain, &output)
        && (output.is_empty() || plain == bench.plain_output()?)
    {
        return Err(Error::new(format!("compared with a plain call, {how}")));
    }
    Ok(())
}
