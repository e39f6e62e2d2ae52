//! The host's side: starting a worker, listening to it, and ending it.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::model::config::Config;
use crate::model::error::{Doing, Error, ErrorKind, Result};
use crate::model::observer::{Observer, keep_going};
use crate::native::Interface;
use crate::system::platform::{self, ProcessTree};
use crate::worker::protocol::{Answer, Job, Reply, Source};
use crate::worker::transcript::{KEPT_BYTES, Transcript};

const TICK: Duration = Duration::from_millis(20);
/// How long to wait for a pipe that a process outside the tree may hold open.
const DRAIN_LIMIT: Duration = Duration::from_millis(500);
/// How long a block may take to load and answer a question.
const QUESTION_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(crate) struct Supervisor<'a> {
    pub(crate) config: &'a Config,
    pub(crate) observer: &'a dyn Observer,
    pub(crate) timeout: Option<Duration>,
}

enum Event {
    Output(Vec<u8>),
    Reply(Reply),
    ChannelClosed,
}

impl Supervisor<'_> {
    pub(crate) fn inspect(self, source: Source, folder: &Path) -> Result<Interface> {
        match self.ask(&Job::Inspect(source), folder)? {
            Answer::Interface(interface) => Ok(*interface),
            other => Err(Error::new(format!("the worker answered {other:?}"))),
        }
    }

    /// Runs a job that should be quick, and whose output need not be kept.
    pub(crate) fn ask(self, job: &Job, folder: &Path) -> Result<Answer> {
        let timeout = Some(self.timeout.map_or(QUESTION_LIMIT, |timeout| {
            timeout.clamp(Duration::from_secs(2), QUESTION_LIMIT)
        }));
        Self { timeout, ..self }.run(job, folder, &mut Transcript::default())
    }

    /// Runs a job with `folder` as its current folder. No process of it is left afterwards.
    pub(crate) fn run(
        self,
        job: &Job,
        folder: &Path,
        transcript: &mut Transcript,
    ) -> Result<Answer> {
        keep_going(self.observer)?;
        let line =
            serde_json::to_string(job).map_err(|error| Error::new(error.to_string()))? + "\n";
        let mut command = Command::new(&self.config.worker);
        command.args(&self.config.worker_args).current_dir(folder);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (mut child, tree) =
            ProcessTree::spawn(&mut command).doing("start the worker", &self.config.worker)?;
        // A worker that is already dead is reported by its exit status.
        let _ = child
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(line.as_bytes());
        let events = listen(&mut child);

        let ending = self.watch(&mut child, &events, transcript);
        tree.kill();
        let status = child
            .wait()
            .doing("wait for the worker", &self.config.worker)?;
        // With the tree dead, the pipes hold little more; the bound is for a writer that escaped.
        for event in std::iter::from_fn(|| events.recv_timeout(DRAIN_LIMIT).ok()).take(64) {
            if let Event::Output(bytes) = event {
                transcript.push(&bytes, self.observer);
            }
        }
        let result = ending.unwrap_or_else(|| Err(died(status)));
        transcript.finish(result.is_err(), self.observer);
        result
    }

    /// Waits for the job's result; `None` if the worker ends without one.
    fn watch(
        self,
        child: &mut Child,
        events: &Receiver<Event>,
        transcript: &mut Transcript,
    ) -> Option<Result<Answer>> {
        let start = Instant::now();
        loop {
            match events.recv_timeout(TICK) {
                Ok(Event::Output(bytes)) => transcript.push(&bytes, self.observer),
                Ok(Event::Reply(Reply::Progress(done, total))) => {
                    self.observer.progress(done, total)
                }
                Ok(Event::Reply(Reply::Finished(result))) => return Some(result),
                Ok(Event::ChannelClosed) | Err(RecvTimeoutError::Disconnected) => return None,
                // A forked child of a dead worker can keep the channel open.
                Err(RecvTimeoutError::Timeout) if !matches!(child.try_wait(), Ok(None)) => {
                    return None;
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.observer.cancelled() {
                return Some(Err(Error::cancelled()));
            }
            if let Some(limit) = self.timeout.filter(|&limit| start.elapsed() > limit) {
                return Some(Err(Error::of(
                    ErrorKind::TimedOut,
                    format!("timed out after {} s", limit.as_secs_f64()),
                )));
            }
        }
    }
}

/// The queue is bounded, so a block that prints without end waits for the host.
fn listen(child: &mut Child) -> Receiver<Event> {
    let (replies, mut output) = (
        child.stdout.take().expect("it is piped"),
        child.stderr.take().expect("it is piped"),
    );
    let (sender, events) = mpsc::sync_channel(16);
    let output_sender = sender.clone();
    thread::spawn(move || {
        let lines = BufReader::new(replies)
            .lines()
            .map_while(|line| serde_json::from_str(&line.ok()?).ok());
        lines
            .map(Event::Reply)
            .chain([Event::ChannelClosed])
            .try_for_each(|event| sender.send(event))
    });
    thread::spawn(move || {
        let mut buffer = vec![0; KEPT_BYTES];
        while let Ok(read @ 1..) = output.read(&mut buffer)
            && output_sender
                .send(Event::Output(buffer[..read].to_vec()))
                .is_ok()
        {}
    });
    events
}

fn died(status: ExitStatus) -> Error {
    let message = match platform::crash_cause(status) {
        Some(cause) => format!("the block crashed: its process was ended by {cause}"),
        None => format!(
            "the block called exit({}) instead of returning",
            status.code().unwrap_or_default()
        ),
    };
    Error::of(ErrorKind::Crashed, message)
}
