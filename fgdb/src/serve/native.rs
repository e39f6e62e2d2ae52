//! A worker's jobs with a native block. Blocks are trusted code, and the worker's process exists
//! to contain their crashes.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fgdb_loader::{CallObserver, Host, Library, NativeBlock, load_dependencies};
use fgdb_store::records::Params;
use fgdb_store::{Error, Result};

use crate::serve::builtin::Builtin;
use crate::serve::crash;
use crate::serve::job_control::JobControl;
use crate::signature::Signature;
use crate::worker::protocol::{
    Answer, Interface, LoadStep, Mode, NativeCall, NativeRequest, NativeSource, Reply,
};

const PROGRESS_EVERY: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_millis(1);
const PAUSES_A_CALL: u32 = 3;

pub(crate) fn from_loader(error: fgdb_loader::Error) -> Error {
    if error.is_cancelled() {
        return Error::cancelled();
    }
    match error.hint() {
        Some(hint) => Error::new(error.to_string()).with_hint(hint),
        None => Error::new(error.to_string()),
    }
}

fn open(path: &Path) -> Result<Library> {
    // SAFETY: The user has vouched for the library by registering it, or by asking for a check.
    let library = unsafe { Library::open(path) }.map_err(from_loader)?;
    crash::count_from(library.entry_address());
    Ok(library)
}

pub(super) fn load(source: &NativeSource, builtins: &[Builtin]) -> Result<NativeBlock> {
    match source {
        NativeSource::Library(path) => {
            let table = open(path)?.table().map_err(from_loader)?;
            NativeBlock::from_table(&table).map_err(from_loader)
        }
        NativeSource::Builtin(wanted) => {
            let Some(builtin) = builtins.iter().find(|builtin| builtin.name == wanted) else {
                let message = format!("this host has no built-in block `{wanted}`");
                return Err(Error::new(message));
            };
            (builtin.load)().map_err(from_loader)
        }
    }
}

pub(super) fn inspect(block: &NativeBlock) -> Result<Answer> {
    let signature = signature_of(block.notation())?;
    Ok(Answer::Interface(Box::new(Interface {
        notation: block.notation().into(),
        name: signature.function,
        input_count: signature.input_count,
        manifest: block.manifest().clone(),
    })))
}

/// Unlike the loader, the host also needs each word of a notation to be a usable name.
fn signature_of(notation: &str) -> Result<Signature> {
    Signature::parse(notation).ok_or_else(|| {
        Error::new(format!(
            "its `describe` is {notation:?}, not of the form `y=name(a,b)`"
        ))
    })
}

/// Loads a library only as far as `last`.
pub(super) fn probe(path: &Path, last: LoadStep) -> Result<Answer> {
    let library = open(path)?;
    let table = || library.table().map_err(from_loader);
    match last {
        LoadStep::Entry => {}
        LoadStep::Version => library.check_version().map_err(from_loader)?,
        LoadStep::Layout => table()?.check_extensions().map_err(from_loader)?,
        LoadStep::Describe => {
            signature_of(table()?.notation().map_err(from_loader)?)?;
        }
        LoadStep::Manifest => {
            let table = table()?;
            table.manifest().map_err(from_loader)?;
            let json = table.manifest_json().map_err(from_loader)?;
            return Ok(Answer::ManifestJson(json.into()));
        }
    }
    Ok(Answer::Done)
}

pub(super) fn dependencies(path: &Path) -> Result<Answer> {
    // SAFETY: The user has vouched for the library by registering it.
    let loaded = unsafe { load_dependencies(path) }.map_err(from_loader)?;
    Ok(Answer::Libraries(loaded.into_iter().collect()))
}

pub(super) fn validate(block: &NativeBlock, sets: &[Params]) -> Answer {
    for (set, params) in sets.iter().enumerate() {
        if let Err(error) = block.validate(params) {
            let error = from_loader(error);
            return Answer::Refused { set, error };
        }
    }
    Answer::Done
}

pub(super) fn run(block: &NativeBlock, call: &NativeCall, control: &JobControl) -> Result<Answer> {
    let mut answer = Answer::Done;
    for round in &call.rounds {
        answer = run_together(block, round, call.mode, control)?;
    }
    Ok(answer)
}

/// The first call runs on this thread, and each other one on a thread of its own.
fn run_together(
    block: &NativeBlock,
    requests: &[NativeRequest],
    mode: Mode,
    control: &JobControl,
) -> Result<Answer> {
    let arrived = AtomicUsize::new(0);
    let run = |request| {
        // Threads that slept at a barrier would wake too far apart for quick calls to overlap.
        arrived.fetch_add(1, Ordering::Relaxed);
        while arrived.load(Ordering::Relaxed) < requests.len() {
            thread::yield_now();
        }
        run_once(block, request, mode, control)
    };
    thread::scope(|scope| {
        let mut others = Vec::new();
        for request in &requests[1..] {
            others.push(scope.spawn(move || run(request)));
        }
        let first = run(&requests[0]);
        for other in others {
            other.join().expect("the call does not panic")?;
        }
        first
    })
}

fn run_once(
    block: &NativeBlock,
    request: &NativeRequest,
    mode: Mode,
    control: &JobControl,
) -> Result<Answer> {
    let pauses = if mode == Mode::Interleaved {
        PAUSES_A_CALL
    } else {
        0
    };
    let relay = CallbackRelay {
        control,
        cancels: matches!(mode, Mode::Cancelled | Mode::OnlyCancelled),
        was_asked: Cell::new(false),
        last_report: Cell::new(Instant::now()),
        pauses_left: Cell::new(pauses),
    };
    let host = match mode {
        Mode::NullHost => Host::Null,
        Mode::NullCallbacks => Host::WithoutCallbacks,
        Mode::OnlyCancelled => Host::OnlyCancels(&relay),
        _ => Host::Full(&relay),
    };
    let inputs: Vec<&Path> = request.inputs.iter().map(PathBuf::as_path).collect();
    let ended = block.run_as(host, &request.output, &inputs, &request.params);
    ended.map_err(from_loader)?;
    if relay.cancels && relay.was_asked.get() {
        return Ok(Answer::IgnoredCancel);
    }
    Ok(Answer::Done)
}

/// Passes a block's callbacks on to the host.
struct CallbackRelay<'a> {
    control: &'a JobControl,
    /// The answer when the block asks whether it is cancelled.
    cancels: bool,
    was_asked: Cell<bool>,
    last_report: Cell<Instant>,
    pauses_left: Cell<u32>,
}

impl CallbackRelay<'_> {
    fn let_other_calls_run(&self) {
        if self.pauses_left.get() > 0 {
            self.pauses_left.update(|left| left - 1);
            thread::sleep(PAUSE);
        }
    }
}

impl CallObserver for CallbackRelay<'_> {
    fn progress(&self, done: u64, total: u64) {
        self.let_other_calls_run();
        if self.last_report.get().elapsed() >= PROGRESS_EVERY {
            self.last_report.set(Instant::now());
            self.control.send(&Reply::Progress { done, total });
        }
    }

    fn log(&self, line: &str) {
        self.let_other_calls_run();
        let _ = io::stderr().write_all(line.as_bytes());
    }

    fn cancelled(&self) -> bool {
        self.let_other_calls_run();
        self.was_asked.set(true);
        self.cancels || self.control.is_stopping()
    }
}
