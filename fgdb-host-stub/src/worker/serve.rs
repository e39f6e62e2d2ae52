//! The worker's side.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{process, thread};

use crate::model::error::{Error, Result};
use crate::model::observer::Observer;
use crate::model::run::Params;
use crate::native::block::NativeBlock;
use crate::native::builtin::Builtin;
use crate::native::request::Host;
use crate::native::{dependencies, library};
use crate::system::platform;
use crate::worker::children::Parent;
use crate::worker::ending::Ending;
use crate::worker::protocol::{Answer, Job, Mode, NativeCall, Order, Reply, Source};
use crate::worker::{command, launched};

const PROGRESS_EVERY: Duration = Duration::from_millis(50);

/// Serves one job on stdin and stdout, then ends the process. The program that
/// [`Config::worker`](crate::Config::worker) names calls it before it does anything else.
pub fn serve_builtins(builtins: &[Builtin]) -> ! {
    let Ok(channel) = platform::take_channel() else {
        process::exit(1)
    };
    let machine = launched::machine();
    Reply::Started { machine }.send(&channel.replies);
    let mut jobs = BufReader::new(channel.jobs);
    let Ok(Order {
        job,
        time_limit,
        launched_for,
    }) = read_order(&mut jobs)
    else {
        process::exit(1)
    };
    let is_launched = launched_for.is_some();
    if is_launched {
        platform::lead_own_tree();
    }
    let ending = &Ending::new(&job, channel.replies, is_launched);
    thread::scope(|scope| {
        scope.spawn(move || {
            // The lines end when the host closes the channel, or dies.
            for _request in jobs.lines().map_while(io::Result::ok) {
                scope.spawn(|| ending.stop(Error::cancelled()));
            }
            ending.leave()
        });
        if let Some(limit) = time_limit {
            scope.spawn(move || ending.stop_at(limit));
        }
        // A panic would leave this thread waiting for the others.
        let work = AssertUnwindSafe(|| {
            if let Some(folder) = &launched_for {
                launched::enter(folder)?;
            }
            Worker { builtins, ending }.work(job)
        });
        let Ok(result) = panic::catch_unwind(work) else {
            process::abort()
        };
        platform::flush_c_streams();
        let _ = io::stdout().flush();
        ending.answer(result);
        if is_launched {
            ending.leave()
        }
        // Staying until the host ends the tree keeps the block's stray children findable.
    });
    ending.leave()
}

fn read_order(jobs: &mut impl BufRead) -> io::Result<Order<Job>> {
    let mut line = String::new();
    jobs.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

struct Worker<'a> {
    builtins: &'a [Builtin],
    ending: &'a Ending,
}

impl Worker<'_> {
    fn work(&self, job: Job) -> Result<Answer> {
        match job {
            Job::Inspect(source) => {
                let interface = self.load(&source)?.interface;
                Ok(Answer::Interface(Box::new(interface)))
            }
            Job::Probe { library, last } => {
                // SAFETY: Blocks are trusted code, and this process exists to contain their
                // crashes.
                unsafe { library::probe(&library, last) }?;
                Ok(Answer::Done)
            }
            Job::Dependencies(library) => {
                // SAFETY: Blocks are trusted code, and this process exists to contain their
                // crashes.
                let loaded = unsafe { dependencies::load_and_list(&library) }?;
                Ok(Answer::Libraries(loaded.into_iter().collect()))
            }
            Job::Validate { source, sets } => self.validate(&source, &sets),
            Job::Native(call) => {
                let parent = Parent {
                    output: &call.outputs[0],
                    home: None,
                    is_forked: false,
                };
                parent.run(self.ending, || self.run_native(&call))
            }
            Job::Command(call) => {
                command::run(&call, self.ending)?;
                Ok(Answer::Done)
            }
            Job::Script { call, lookup } => launched::run_script(&call, &lookup, self.ending),
            Job::Present {
                runtime,
                earlier,
                lookup,
            } => launched::present(&runtime, &earlier, &lookup, self.ending),
        }
    }

    fn load(&self, source: &Source) -> Result<NativeBlock> {
        match source {
            // SAFETY: Blocks are trusted code, and this process exists to contain their crashes.
            Source::Library(path) => unsafe { NativeBlock::load(path) },
            Source::Builtin(wanted) => {
                let Some(builtin) = self.builtins.iter().find(|builtin| builtin.name == wanted)
                else {
                    let message = format!("this host has no built-in block `{wanted}`");
                    return Err(Error::new(message));
                };
                // SAFETY: A `Builtin` can only be made from a `Block`, which keeps the contract.
                unsafe { NativeBlock::linked(builtin.table) }
            }
        }
    }

    fn validate(&self, source: &Source, sets: &[Params]) -> Result<Answer> {
        let block = self.load(source)?;
        for (set, params) in sets.iter().enumerate() {
            if let Err(error) = block.validate(params) {
                return Ok(Answer::Refused { set, error });
            }
        }
        Ok(Answer::Done)
    }

    /// The first output is written on this thread, and each other one on a thread of its own.
    fn run_native(&self, call: &NativeCall) -> Result<Answer> {
        let block = self.load(&call.source)?;
        let together = Barrier::new(call.outputs.len());
        let run = |output: &Path| {
            together.wait();
            self.run_once(&block, call, output)
        };
        thread::scope(|scope| {
            let mut others = Vec::new();
            for output in &call.outputs[1..] {
                others.push(scope.spawn(|| run(output)));
            }
            let first = run(&call.outputs[0]);
            for other in others {
                other.join().expect("the call does not panic")?;
            }
            first
        })
    }

    fn run_once(&self, block: &NativeBlock, call: &NativeCall, output: &Path) -> Result<Answer> {
        let relay = Relay {
            worker: self,
            cancels: call.mode == Mode::Cancelled,
            was_asked: Cell::new(false),
            last_report: Cell::new(Instant::now()),
        };
        let host = match call.mode {
            Mode::NullHost => Host::Null,
            Mode::NullCallbacks => Host::WithoutCallbacks,
            Mode::Normal | Mode::Cancelled => Host::Full(&relay),
        };
        let inputs: Vec<&Path> = call.inputs.iter().map(PathBuf::as_path).collect();
        block.run_with(output, &inputs, &call.params, host)?;
        if relay.cancels && relay.was_asked.get() {
            return Ok(Answer::IgnoredCancel);
        }
        Ok(Answer::Done)
    }
}

/// Passes a block's callbacks on to the host.
struct Relay<'a> {
    worker: &'a Worker<'a>,
    /// The answer when the block asks whether it is cancelled.
    cancels: bool,
    was_asked: Cell<bool>,
    last_report: Cell<Instant>,
}

impl Observer for Relay<'_> {
    fn progress(&self, done: u64, total: u64) {
        if self.last_report.get().elapsed() >= PROGRESS_EVERY {
            self.last_report.set(Instant::now());
            self.worker.ending.send(&Reply::Progress { done, total });
        }
    }

    fn output(&self, bytes: &[u8]) {
        let _ = io::stderr().write_all(bytes);
    }

    fn cancelled(&self) -> bool {
        self.was_asked.set(true);
        self.cancels || self.worker.ending.is_stopping()
    }
}
