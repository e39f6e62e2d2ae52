//! The conformance test of a native block. Every call of the block has a process of its own.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fgdb_block::{Kind, Manifest};
use serde::Serialize;

use crate::blocks::function::Runtime;
use crate::blocks::intake;
use crate::model::block::{DATA_FILE, FileRecord};
use crate::model::config::Config;
use crate::model::error::{Doing, Error, ErrorKind, Result};
use crate::model::observer::{Observer, keep_going};
use crate::model::run::Params;
use crate::native::LoadStep;
use crate::run::replay::difference;
use crate::system::folder;
use crate::worker::{Answer, Job, Mode, Source, Supervisor, Transcript};

const RUN_LIMIT: Duration = Duration::from_secs(60);
const CANCEL_LIMIT: Duration = Duration::from_secs(5);
const THREADS: usize = 8;
const SAMPLE: &str = "data\n1\n2\n3\n";

/// One check of a block.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Its name.
    pub check: &'static str,
    /// Its verdict.
    pub status: Verdict,
    /// Why.
    pub reason: String,
}

/// The verdict of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The block keeps the rule.
    Pass,
    /// The block breaks it.
    Fail,
    /// The rule does not concern this block, or an earlier failure is in the way.
    #[serde(rename = "not applicable")]
    NotApplicable,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::NotApplicable => "not applicable",
        })
    }
}

/// An error is a failed check.
type Finding = Result<(Verdict, String)>;
type RunCheck = fn(&Bench) -> Finding;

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

const RUN_CHECKS: [(&str, RunCheck); 8] = [
    ("run", runs),
    ("no-callbacks", no_callbacks),
    ("bad-parameter", bad_parameter),
    ("same-seed", same_seed),
    ("inputs-unchanged", inputs_unchanged),
    ("non-ascii-paths", non_ascii_paths),
    ("concurrent-calls", concurrent_calls),
    ("cancellation", cancellation),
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

struct Bench<'a> {
    supervisor: Supervisor<'a>,
    source: Source,
    manifest: Manifest,
    /// A seed if the block takes one, and a value for each parameter that has no default.
    params: Params,
    /// Never shown to the block, which gets fresh copies each time.
    inputs: Vec<PathBuf>,
    scratch: &'a Path,
    trials: Cell<u32>,
}

/// How to call the block.
struct Trial<'a> {
    folder: &'a str,
    mode: Mode,
    threads: usize,
    params: &'a Params,
}

struct Tried {
    answer: Answer,
    outputs: Vec<Vec<FileRecord>>,
    inputs: Vec<PathBuf>,
}

impl<'a> Bench<'a> {
    fn new(
        supervisor: Supervisor<'a>,
        library: PathBuf,
        given: &[PathBuf],
        scratch: &'a Path,
    ) -> Result<Self> {
        let source = Source::Library(library);
        let interface = supervisor.inspect(source.clone(), scratch)?;
        if !given.is_empty() && given.len() != interface.input_count {
            let (notation, count) = (interface.notation, interface.input_count);
            return Err(Error::new(format!(
                "`{notation}` takes {count} input(s), and -d gives {}",
                given.len()
            )));
        }
        let inputs: Vec<_> = (0..interface.input_count)
            .map(|index| scratch.join(format!("input{index}")))
            .collect();
        for (index, input) in inputs.iter().enumerate() {
            fs::create_dir(input).doing("create", input)?;
            match given.get(index) {
                Some(data) => intake::data(data, input, supervisor.observer)
                    .map_err(|error| error.within(data.display()))?,
                None => fs::write(input.join(DATA_FILE), SAMPLE).doing("write in", input)?,
            }
        }
        let manifest = interface.manifest;
        let open = manifest
            .parameters
            .iter()
            .filter(|parameter| parameter.default.is_none() || parameter.name == "seed");
        let params = open.filter_map(|parameter| {
            let candidates = parameter.choices.iter().map(String::as_str).chain(["1"]);
            let mut candidates = candidates
                .chain(parameter.min.as_deref())
                .chain(parameter.max.as_deref());
            let allowed = candidates
                .find(|&value| manifest.resolve([(parameter.name.as_str(), value)]).is_ok());
            Some((parameter.name.clone(), allowed?.to_owned()))
        });
        Ok(Self {
            supervisor,
            source,
            params: params.collect(),
            manifest,
            inputs,
            scratch,
            trials: Cell::new(0),
        })
    }

    fn trial(&self) -> Trial<'_> {
        Trial {
            folder: "trial",
            mode: Mode::Normal,
            threads: 1,
            params: &self.params,
        }
    }

    fn plain(&self) -> Result<Tried> {
        self.attempt(self.trial())
    }

    fn attempt(
        &self,
        Trial {
            folder,
            mode,
            threads,
            params,
        }: Trial,
    ) -> Result<Tried> {
        let root = self.scratch.join(format!(
            "{folder}{}",
            self.trials.replace(self.trials.get() + 1)
        ));
        let folders = |kind, count| {
            (0..count)
                .map(|index| root.join(format!("{kind}{index}")))
                .collect::<Vec<_>>()
        };
        let (inputs, outputs) = (folders("in", self.inputs.len()), folders("out", threads));
        self.inputs
            .iter()
            .zip(&inputs)
            .try_for_each(|(from, to)| folder::copy(from, to, &()))?;
        outputs
            .iter()
            .try_for_each(|output| fs::create_dir_all(output).doing("create", output))?;
        let job = Job::Run {
            source: self.source.clone(),
            outputs: outputs.clone(),
            inputs: inputs.clone(),
            params: params.clone(),
            mode,
        };
        let timeout = Some(if mode == Mode::Cancelled {
            CANCEL_LIMIT
        } else {
            RUN_LIMIT
        });
        let answer = Supervisor {
            timeout,
            ..self.supervisor
        }
        .run(&job, &root, &mut Transcript::default())?;
        let outputs = outputs
            .iter()
            .map(|output| files(output))
            .collect::<Result<_>>()?;
        Ok(Tried {
            answer,
            outputs,
            inputs,
        })
    }

    /// Calls the block as `trial` says. If plain calls agree with each other, this one must agree too.
    fn agrees(&self, trial: Trial, reason: &str) -> Finding {
        let tried = self.attempt(trial)?;
        let (first, second) = (self.plain()?, self.plain()?);
        let repeats = first.outputs == second.outputs;
        for output in &tried.outputs {
            let differs =
                difference(&first.outputs[0], output).filter(|_| repeats || output.is_empty());
            differs.map_or(Ok(()), |how| {
                Err(Error::new(format!("compared with a plain call, {how}")))
            })?;
        }
        pass(reason)
    }
}

fn files(folder: &Path) -> Result<Vec<FileRecord>> {
    let entries = folder::entries(folder)?;
    entries
        .iter()
        .filter(|entry| entry.path.is_file())
        .map(|entry| entry.record(&()))
        .collect()
}

fn pass(reason: &str) -> Finding {
    Ok((Verdict::Pass, reason.into()))
}

fn not_applicable(reason: &str) -> Finding {
    Ok((Verdict::NotApplicable, reason.into()))
}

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
