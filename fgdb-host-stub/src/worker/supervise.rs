//! The host's side: starting a worker, listening to it, and ending it.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use crate::model::config::Config;
use crate::model::error::{Error, ErrorKind, Result, WithPath};
use crate::model::observer::{Observer, stop_if_cancelled};
use crate::native::table::Interface;
use crate::system::platform::{self, ProcessTree};
use crate::worker::clock::{Clock, TICK};
use crate::worker::protocol::{Answer, Job, Order, Reply, Source};
use crate::worker::transcript::Transcript;

/// How long to wait for a pipe that a process outside the tree may hold open.
const DRAIN_LIMIT: Duration = Duration::from_millis(500);
/// The pipes of a dead tree hold less than this; the bound is for a writer that escaped.
const DRAIN_READS: usize = 64;
/// A block gets this long to load and answer a question, or the step's limit if that is between.
const QUESTION_LEAST: Duration = Duration::from_secs(2);
const QUESTION_MOST: Duration = Duration::from_secs(60);
/// The queue is bounded, so a block that prints without end waits for the host.
const QUEUED_EVENTS: usize = 16;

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

/// Why the host stopped listening.
enum Ending {
    Answered(Result<Answer>),
    /// It was cancelled, or it timed out.
    Stopped(Error),
    Died,
}

impl Supervisor<'_> {
    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        let timeout = Some(timeout);
        Self { timeout, ..self }
    }

    pub(crate) fn inspect(self, source: Source, folder: &Path) -> Result<Interface> {
        match self.ask(&Job::Inspect(source), folder)? {
            Answer::Interface(interface) => Ok(*interface),
            other => Err(Error::new(format!("the worker answered {other:?}"))),
        }
    }

    /// Runs a job that should be quick, and whose output need not be kept, on the block in
    /// `folder`.
    pub(crate) fn ask(self, job: &Job, folder: &Path) -> Result<Answer> {
        let timeout = self.timeout.unwrap_or(QUESTION_MOST);
        let supervisor = self.with_timeout(timeout.clamp(QUESTION_LEAST, QUESTION_MOST));
        // A library may write a log in its current folder as it loads, so that is never its own.
        let scratch = tempfile::tempdir_in(&self.config.temp_dir);
        let current = match &scratch {
            Ok(scratch) => scratch.path(),
            Err(_) => folder.parent().unwrap_or(folder),
        };
        supervisor.run(job, current, &mut Transcript::default())
    }

    /// Runs a job with `folder` as its current folder. No process of it is left afterwards.
    pub(crate) fn run(
        self,
        job: &Job,
        folder: &Path,
        transcript: &mut Transcript,
    ) -> Result<Answer> {
        stop_if_cancelled(self.observer)?;
        let (mut child, tree) = self.start(job, folder)?;
        let events = listen(&mut child);
        let mut ending = self.watch(&mut child, &events, transcript);
        if let Ending::Stopped(reason) = ending {
            ending = self.stop(&mut child, job, &events, transcript, reason);
        }

        tree.kill();
        if !matches!(ending, Ending::Answered(Ok(_))) {
            tree.kill_orphans();
        }
        let status = child
            .wait()
            .with_path("wait for the worker", &self.config.worker)?;
        let late_answer = self.drain(&events, transcript);
        let result = match ending {
            Ending::Answered(result) => result,
            Ending::Stopped(error) => Err(error),
            // A host that was suspended may see the worker's end before its last reply.
            Ending::Died => late_answer.unwrap_or_else(|| Err(cause_of_death(status))),
        };
        transcript.finish(result.is_err(), self.observer);
        result
    }

    fn start(self, job: &Job, folder: &Path) -> Result<(Child, ProcessTree)> {
        let time_limit = self.timeout;
        let json = serde_json::to_string(&Order { job, time_limit })
            .map_err(|error| Error::new(error.to_string()))?;
        let program = &self.config.worker;
        let mut command = Command::new(program);
        command
            .args(&self.config.worker_args)
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (mut child, tree) = ProcessTree::spawn(&mut command, job.is_script())
            .with_path("start the worker", program)?;
        let jobs = child.stdin.as_mut().expect("it is piped");
        // A worker that is already dead is reported by its exit status.
        let _ = jobs.write_all((json + "\n").as_bytes());
        Ok((child, tree))
    }

    fn watch(
        self,
        child: &mut Child,
        events: &Receiver<Event>,
        transcript: &mut Transcript,
    ) -> Ending {
        let mut clock = self.timeout.map(Clock::new);
        loop {
            match events.recv_timeout(TICK) {
                Ok(Event::Output(bytes)) => transcript.push(&bytes, self.observer),
                Ok(Event::Reply(Reply::Progress { done, total })) => {
                    self.observer.progress(done, total)
                }
                Ok(Event::Reply(Reply::Finished(result))) => return Ending::Answered(result),
                Ok(Event::ChannelClosed) | Err(RecvTimeoutError::Disconnected) => {
                    return Ending::Died;
                }
                Err(RecvTimeoutError::Timeout) => {
                    // A forked child of a dead worker can keep the channel open.
                    let is_running = matches!(child.try_wait(), Ok(None));
                    if !is_running {
                        return Ending::Died;
                    }
                }
            }
            if self.observer.cancelled() {
                return Ending::Stopped(Error::cancelled());
            }
            if let Some(clock) = &mut clock
                && let Err(error) = clock.count()
            {
                return Ending::Stopped(error);
            }
        }
    }

    /// Asks the worker to stop the job, and listens while the block tidies up.
    fn stop(
        self,
        child: &mut Child,
        job: &Job,
        events: &Receiver<Event>,
        transcript: &mut Transcript,
        reason: Error,
    ) -> Ending {
        let requests = child.stdin.as_mut().expect("it is piped");
        let _ = requests.write_all(b"stop\n");
        let mut clock = Clock::new(job.grace() + DRAIN_LIMIT);
        while clock.count().is_ok() {
            match events.recv_timeout(TICK) {
                Ok(Event::Output(bytes)) => transcript.push(&bytes, self.observer),
                // The worker answers so only if the job had finished before it was told to stop.
                Ok(Event::Reply(Reply::Finished(Ok(answer)))) => {
                    return Ending::Answered(Ok(answer));
                }
                Ok(Event::Reply(Reply::Progress { .. })) | Err(RecvTimeoutError::Timeout) => {}
                _ => break,
            }
        }
        Ending::Stopped(reason)
    }

    /// Takes what the ended worker printed last, and returns its answer if that was still unread.
    fn drain(
        self,
        events: &Receiver<Event>,
        transcript: &mut Transcript,
    ) -> Option<Result<Answer>> {
        let mut answer = None;
        let mut reads = 0;
        while reads < DRAIN_READS {
            match events.recv_timeout(DRAIN_LIMIT) {
                Ok(Event::Output(bytes)) => {
                    transcript.push(&bytes, self.observer);
                    reads += 1;
                }
                Ok(Event::Reply(Reply::Finished(result))) if answer.is_none() => {
                    answer = Some(result);
                }
                Ok(_) => {}
                Err(_) => break,
            }
        }
        answer
    }
}

/// Suspends every block that this process is running, calls `pause`, and resumes them. A front end
/// does this on Ctrl-Z, which does not reach the blocks by itself. Windows suspends nothing.
pub fn with_blocks_suspended(pause: impl FnOnce()) {
    platform::with_trees_suspended(pause);
}

fn listen(child: &mut Child) -> Receiver<Event> {
    let replies = child.stdout.take().expect("it is piped");
    let output = child.stderr.take().expect("it is piped");
    let (reply_sender, events) = mpsc::sync_channel(QUEUED_EVENTS);
    let output_sender = reply_sender.clone();
    thread::spawn(move || forward_replies(replies, &reply_sender));
    thread::spawn(move || forward_output(output, &output_sender));
    events
}

fn forward_replies(replies: ChildStdout, events: &SyncSender<Event>) {
    for line in BufReader::new(replies).lines().map_while(Result::ok) {
        let Ok(reply) = serde_json::from_str(&line) else {
            break;
        };
        if events.send(Event::Reply(reply)).is_err() {
            return;
        }
    }
    let _ = events.send(Event::ChannelClosed);
}

fn forward_output(mut output: ChildStderr, events: &SyncSender<Event>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        let bytes = buffer[..length].to_vec();
        if events.send(Event::Output(bytes)).is_err() {
            break;
        }
    }
}

fn cause_of_death(status: ExitStatus) -> Error {
    let code = status.code().unwrap_or_default();
    let message = match platform::crash_cause(status) {
        Some(cause) => format!("the block crashed: its process was ended by {cause}"),
        None => format!("the block called exit({code}) instead of returning"),
    };
    Error::of(ErrorKind::Crashed, message)
}
