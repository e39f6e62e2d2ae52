//! The worker's side.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use fgdb_block::abi::FunctionBlock;

use crate::model::error::{Error, Result};
use crate::model::observer::Observer;
use crate::native::{Host, NativeBlock};
use crate::system::platform;
use crate::worker::protocol::{Answer, Job, Mode, Reply, Source, no_interpreter};

const PROGRESS_EVERY: Duration = Duration::from_millis(50);

/// Serves one job on stdin and stdout, then ends the process. The program that
/// [`Config::worker`](crate::Config::worker) names calls it before it does anything else.
///
/// `builtins` are tables from `fgdb_block::function_block!`, by name.
pub fn serve_worker(builtins: &[(&str, &'static FunctionBlock)]) -> ! {
    let Ok((jobs, replies)) = platform::take_channel() else {
        std::process::exit(1)
    };
    let mut jobs = BufReader::new(jobs);
    let mut line = String::new();
    let Some(job) = jobs
        .read_line(&mut line)
        .ok()
        .and_then(|_| serde_json::from_str(&line).ok())
    else {
        std::process::exit(1)
    };
    let watchdog = thread::spawn(move || {
        let _ = io::copy(&mut jobs, &mut io::sink());
        platform::kill_own_tree()
    });
    let result = work(job, builtins, &replies);
    platform::flush_c_streams();
    let _ = io::stdout().flush();
    send(&replies, &Reply::Finished(result));
    // Staying until the host ends the tree keeps the block's stray children findable.
    let _ = watchdog.join();
    platform::kill_own_tree()
}

fn send(mut replies: &File, reply: &Reply) {
    let _ = replies.write_all(
        (serde_json::to_string(reply).expect("a reply is plain data") + "\n").as_bytes(),
    );
}

fn work(job: Job, builtins: &[(&str, &'static FunctionBlock)], replies: &File) -> Result<Answer> {
    let load = |source: Source| match source {
        // SAFETY: blocks are trusted code, and this process exists to contain their crashes.
        Source::Library(path) => unsafe { NativeBlock::load(&path) },
        Source::Builtin(name) => match builtins.iter().find(|(builtin, _)| *builtin == name) {
            Some((_, table)) => NativeBlock::builtin(table),
            None => Err(Error::new(format!(
                "this host has no built-in block `{name}`"
            ))),
        },
    };
    match job {
        Job::Inspect(source) => Ok(Answer::Interface(load(source)?.interface.into())),
        // SAFETY: as above.
        Job::Probe(path, last) => {
            unsafe { NativeBlock::load_until(&path, last) }.map(|_| Answer::Done)
        }
        Job::Validate(source, sets) => {
            let block = load(source)?;
            let refused = sets
                .iter()
                .enumerate()
                .find_map(|(index, set)| Some((index, block.validate(set).err()?)));
            Ok(refused.map_or(Answer::Done, |(index, error)| Answer::Refused(index, error)))
        }
        Job::Run {
            source,
            outputs,
            inputs,
            params,
            mode,
        } => {
            let block = load(source)?;
            let inputs: Vec<&Path> = inputs.iter().map(PathBuf::as_path).collect();
            let together = Barrier::new(outputs.len());
            let run = |output: &PathBuf| {
                let relay = Relay {
                    replies,
                    mode,
                    reported: Cell::new(Instant::now()),
                    asked: Cell::new(false),
                };
                let host = match mode {
                    Mode::NullHost => Host::Null,
                    Mode::NullCallbacks => Host::WithoutCallbacks,
                    Mode::Normal | Mode::Cancelled => Host::Full(&relay),
                };
                together.wait();
                block.run_with(output, &inputs, &params, host)?;
                Ok(if mode == Mode::Cancelled && relay.asked.get() {
                    Answer::IgnoredCancel
                } else {
                    Answer::Done
                })
            };
            thread::scope(|scope| {
                let others: Vec<_> = outputs[1..]
                    .iter()
                    .map(|output| scope.spawn(|| run(output)))
                    .collect();
                let first = run(&outputs[0]);
                others.into_iter().try_for_each(|other| {
                    other.join().expect("the call does not panic").map(drop)
                })?;
                first
            })
        }
        Job::Python { interpreter, args } => python(&interpreter, &args),
    }
}

fn python(interpreter: &Path, args: &[String]) -> Result<Answer> {
    let status = Command::new(interpreter)
        .args(args)
        // No __pycache__ in the stored folder; prints in their order; the same encoding everywhere.
        .envs([
            ("PYTHONDONTWRITEBYTECODE", "1"),
            ("PYTHONUNBUFFERED", "1"),
            ("PYTHONIOENCODING", "utf-8"),
        ])
        // The order of a set would differ from run to run, and so in a replay.
        .env("PYTHONHASHSEED", "0")
        .status()
        .map_err(|error| no_interpreter(interpreter, &error))?;
    match (status.code(), platform::crash_cause(status)) {
        (_, Some(cause)) => Err(Error::new(format!("func.py was ended by {cause}"))),
        (Some(0), None) => Ok(Answer::Done),
        (code, None) => Err(Error::new(format!(
            "func.py exited with status {}",
            code.unwrap_or_default()
        ))),
    }
}

/// Passes a block's callbacks on to the host. The host cancels by ending the process.
struct Relay<'a> {
    replies: &'a File,
    mode: Mode,
    reported: Cell<Instant>,
    asked: Cell<bool>,
}

impl Observer for Relay<'_> {
    fn progress(&self, done: u64, total: u64) {
        if self.reported.get().elapsed() >= PROGRESS_EVERY {
            self.reported.set(Instant::now());
            send(self.replies, &Reply::Progress(done, total));
        }
    }

    fn output(&self, bytes: &[u8]) {
        let _ = io::stderr().write_all(bytes);
    }

    fn cancelled(&self) -> bool {
        self.asked.set(true);
        self.mode == Mode::Cancelled
    }
}
