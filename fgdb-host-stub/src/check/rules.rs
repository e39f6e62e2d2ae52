//! The rules that a block must keep when it runs.

use crate::check::bench::{Bench, Trial, Tried, files};
use crate::check::verdict::{Finding, not_applicable, pass};
use crate::model::error::{Error, ErrorKind};
use crate::run::replay::difference;
use crate::worker::protocol::{Answer, Mode};
use fgdb_block::Kind;

const THREADS: usize = 8;

pub(super) type RunCheck = fn(&Bench) -> Finding;

pub(super) const RUN_CHECKS: [(&str, RunCheck); 8] = [
    ("run", runs),
    ("no-callbacks", no_callbacks),
    ("bad-parameter", bad_parameter),
    ("same-seed", same_seed),
    ("inputs-unchanged", inputs_unchanged),
    ("non-ascii-paths", non_ascii_paths),
    ("concurrent-calls", concurrent_calls),
    ("cancellation", cancellation),
];

fn runs(bench: &Bench) -> Finding {
    let inputs = if bench.inputs.is_empty() {
        ""
    } else {
        " (-d supplies other inputs)"
    };
    if bench
        .plain()
        .map_err(|error| Error::new(format!("{error}{inputs}")))?
        .outputs[0]
        .is_empty()
    {
        return Err(Error::new("it reported success but wrote no file"));
    }
    pass("it succeeds with its defaults, and writes a file")
}

fn no_callbacks(bench: &Bench) -> Finding {
    let reason = "it runs with a NULL host, and with NULL callbacks";
    bench
        .attempt(Trial {
            mode: Mode::NullHost,
            ..bench.trial()
        })
        .map_err(|error| error.within("with a NULL host"))?;
    bench
        .agrees(
            Trial {
                mode: Mode::NullCallbacks,
                ..bench.trial()
            },
            reason,
        )
        .map_err(|error| error.within("with NULL callbacks"))
}

fn bad_parameter(bench: &Bench) -> Finding {
    let mut bad = vec![("no-such-parameter", "1".to_owned())];
    for parameter in &bench.manifest.parameters {
        if parameter.kind != Kind::String || !parameter.choices.is_empty() {
            bad.extend(
                ["not-a-value", ""].map(|value| (parameter.name.as_str(), value.to_owned())),
            );
        }
        // Only below the minimum: a block that takes a value above its maximum may fill the disk.
        let below = parameter
            .min
            .as_ref()
            .and_then(|min| min.parse::<i128>().ok()?.checked_sub(1));
        bad.extend(
            below
                .filter(|_| parameter.kind != Kind::String)
                .map(|below| (parameter.name.as_str(), below.to_string())),
        );
    }
    for (name, value) in &bad {
        let mut params = bench.params.clone();
        params.insert((*name).into(), value.clone());
        match bench.attempt(Trial {
            params: &params,
            ..bench.trial()
        }) {
            Err(error) if error.kind() == ErrorKind::Other => {}
            Err(error) => return Err(error.within(format_args!("with {name}={value:?}"))),
            Ok(_) => return Err(Error::new(format!("it accepted {name}={value:?}"))),
        }
    }
    pass(&format!(
        "it refused each of {} bad parameters with an error",
        bad.len()
    ))
}

fn same_seed(bench: &Bench) -> Finding {
    let (first, second) = (bench.plain()?, bench.plain()?);
    let given = if bench.params.contains_key("seed") {
        "with the same seed"
    } else {
        "with the same arguments, and no seed,"
    };
    match difference(&first.outputs[0], &second.outputs[0]) {
        Some(how) => Err(Error::new(format!(
            "in two runs {given} {how}, so it cannot be replayed"
        ))),
        None => pass(&format!("two runs {given} gave the same bytes")),
    }
}

fn inputs_unchanged(bench: &Bench) -> Finding {
    if bench.inputs.is_empty() {
        return not_applicable("it takes no input");
    }
    for (number, (before, after)) in (1..).zip(bench.inputs.iter().zip(bench.plain()?.inputs)) {
        if let Some(how) = difference(&files(before)?, &files(&after)?) {
            return Err(Error::new(format!("it changed input {number}: {how}")));
        }
    }
    pass("its inputs are as they were")
}

fn non_ascii_paths(bench: &Bench) -> Finding {
    bench.agrees(
        Trial {
            folder: "測定 é 🎲",
            ..bench.trial()
        },
        "it works in folders with such names",
    )
}

fn concurrent_calls(bench: &Bench) -> Finding {
    bench.agrees(
        Trial {
            threads: THREADS,
            ..bench.trial()
        },
        &format!("{THREADS} calls at once agree with a single one"),
    )
}

fn cancellation(bench: &Bench) -> Finding {
    match bench.attempt(Trial {
        mode: Mode::Cancelled,
        ..bench.trial()
    }) {
        Ok(Tried {
            answer: Answer::IgnoredCancel,
            ..
        }) => Err(Error::new("it was told to stop, and reported success")),
        Ok(_) => not_applicable("it finishes quickly, without asking whether it is cancelled"),
        Err(error) if error.kind() == ErrorKind::Cancelled => {
            pass("it stops with a failure when it is cancelled")
        }
        Err(error) => Err(error.within("after it was cancelled")),
    }
}
