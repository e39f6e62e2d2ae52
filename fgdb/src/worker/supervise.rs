//! The host's side: starting a worker, listening to it, and ending it.

use std::io::Write;
use std::path::Path;
use std::process::Child;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use fgdb_store::{Error, ErrorKind, Result, WithPath, stop_if_cancelled};

use crate::config::Config;
use crate::observer::Observer;
use crate::platform;
use crate::platform::ProcessTree;
use crate::worker::clock::{Clock, TICK};
use crate::worker::crash::{cause_of_death, with_function};
use crate::worker::launcher::Launcher;
use crate::worker::listen::WorkerEvent;
use crate::worker::process::WorkerProcess;
use crate::worker::protocol::{Answer, Interface, Job, NativeSource, Order, Reply};
use crate::worker::transcript::Transcript;

/// How long to wait for a pipe that a process outside the tree may hold open.
const DRAIN_LIMIT: Duration = Duration::from_millis(500);
/// The pipes of a dead tree hold less than this; the bound is for a writer that escaped.
const DRAIN_READS: usize = 64;
/// A block gets this long to load and answer a question, or the step's limit if that is between.
const QUESTION_LEAST: Duration = Duration::from_secs(2);
const QUESTION_MOST: Duration = Duration::from_secs(60);
/// A launcher gets this long to end after its worker, and as long again once it is told to.
const LAUNCHER_GRACE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub(crate) struct Supervisor<'a> {
    pub(crate) config: &'a Config,
    pub(crate) observer: &'a dyn Observer,
    pub(crate) timeout: Option<Duration>,
    pub(crate) launcher: Option<&'a Launcher>,
}

/// A worker that has been started, or the launcher that will start it.
struct Watched<'a> {
    supervisor: Supervisor<'a>,
    child: Child,
    tree: ProcessTree,
    events: Receiver<WorkerEvent>,
    transcript: &'a mut Transcript,
    /// The job's line, until it is sent.
    order: Option<String>,
    /// The time limit, which runs from the moment the job is sent.
    clock: Option<Clock>,
    /// The name of a child that has outlived its step.
    awaited_child: Option<String>,
    crash_frames: Vec<i64>,
}

/// Why the host stopped listening.
enum WatchEnd {
    Answered(Result<Answer>),
    /// The job was cancelled, or it timed out.
    Stopped(Error),
    Died,
}

impl<'a> Supervisor<'a> {
    /// With no time limit and no launcher.
    pub(crate) fn new(config: &'a Config, observer: &'a dyn Observer) -> Self {
        Self {
            config,
            observer,
            timeout: None,
            launcher: None,
        }
    }

    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        let timeout = Some(timeout);
        Self { timeout, ..self }
    }

    pub(crate) fn inspect(self, source: NativeSource, folder: &Path) -> Result<Interface> {
        match self.ask(&Job::Inspect(source), folder)? {
            Answer::Interface(interface) => Ok(*interface),
            other => Err(Error::new(format!("the worker answered {other:?}"))),
        }
    }

    /// Runs a job that should be quick, and whose output need not be kept, on the block in
    /// `folder`. It is asked on this machine.
    pub(crate) fn ask(self, job: &Job, folder: &Path) -> Result<Answer> {
        let timeout = self.timeout.unwrap_or(QUESTION_MOST);
        let supervisor = Supervisor::new(self.config, self.observer)
            .with_timeout(timeout.clamp(QUESTION_LEAST, QUESTION_MOST));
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
        stop_if_cancelled(&self.observer)?;
        let mut watched = Watched::start(self, job, folder, transcript)?;
        let mut ending = watched.watch();
        if let WatchEnd::Stopped(reason) = ending {
            ending = watched.stop(job, reason);
        }
        let result = watched.end(job, ending);
        transcript.finish(result.is_err(), self.observer);
        result
    }
}

impl<'a> Watched<'a> {
    fn start(
        supervisor: Supervisor<'a>,
        job: &Job,
        folder: &Path,
        transcript: &'a mut Transcript,
    ) -> Result<Self> {
        let Supervisor {
            config, launcher, ..
        } = supervisor;
        let order = Order {
            job,
            time_limit: supervisor.timeout,
            launched_for: launcher.map(|_| folder.into()),
        };
        let order = serde_json::to_string(&order).map_err(|error| Error::new(error.to_string()))?;
        let WorkerProcess {
            child,
            tree,
            events,
        } = WorkerProcess::start(config, launcher, folder, job.is_script())?;
        let mut watched = Self {
            supervisor,
            events,
            child,
            tree,
            transcript,
            order: Some(order),
            clock: None,
            awaited_child: None,
            crash_frames: Vec::new(),
        };
        if launcher.is_none() {
            watched.send_order();
        }
        Ok(watched)
    }

    fn send_order(&mut self) {
        if let Some(order) = self.order.take() {
            self.send(&order);
            self.clock = self.supervisor.timeout.map(Clock::new);
        }
    }

    fn send(&mut self, line: &str) {
        let requests = self.child.stdin.as_mut().expect("it is piped");
        // A worker that is already dead is reported by its exit status.
        let _ = requests.write_all(format!("{line}\n").as_bytes());
    }

    /// Passes on what the worker has said, and returns it if it is the answer.
    fn hear(&mut self, event: WorkerEvent) -> Option<Result<Answer>> {
        let observer = self.supervisor.observer;
        match event {
            WorkerEvent::Output(bytes) => self.transcript.push(&bytes, observer),
            WorkerEvent::Reply(Reply::Started { machine }) => {
                self.transcript.machine = Some(machine)
            }
            WorkerEvent::Reply(Reply::Progress { done, total }) => observer.progress(done, total),
            WorkerEvent::Reply(Reply::Used(usage)) => self.transcript.usage = Some(*usage),
            WorkerEvent::Reply(Reply::WaitsFor(child)) => self.awaited_child = Some(child),
            WorkerEvent::Reply(Reply::Warning(message)) => observer.warning(&message),
            WorkerEvent::Reply(Reply::CrashFrame(frame)) => self.crash_frames.push(frame),
            WorkerEvent::Reply(Reply::Finished(result)) => return Some(result),
            WorkerEvent::ChannelClosed => {}
        }
        None
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn watch(&mut self) -> WatchEnd {
        loop {
            match self.events.recv_timeout(TICK) {
                Ok(WorkerEvent::ChannelClosed) | Err(RecvTimeoutError::Disconnected) => {
                    return WatchEnd::Died;
                }
                Ok(event) => {
                    if let Some(result) = self.hear(event) {
                        return WatchEnd::Answered(result);
                    }
                }
                // A forked child of a dead worker can keep the channel open.
                Err(RecvTimeoutError::Timeout) if !self.is_running() => return WatchEnd::Died,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.supervisor.observer.cancelled() {
                return WatchEnd::Stopped(Error::cancelled());
            }
            if self.transcript.machine.is_some() {
                self.send_order();
            }
            if let Some(clock) = &mut self.clock
                && let Err(error) = clock.count()
            {
                return WatchEnd::Stopped(error);
            }
        }
    }

    /// Asks the worker to stop the job, and listens while the block tidies up.
    fn stop(&mut self, job: &Job, reason: Error) -> WatchEnd {
        if self.order.is_some() {
            self.tree.terminate();
            return WatchEnd::Stopped(reason);
        }
        self.send("stop");
        let mut clock = Clock::new(job.grace() + DRAIN_LIMIT);
        while clock.count().is_ok() {
            match self.events.recv_timeout(TICK) {
                Ok(WorkerEvent::ChannelClosed) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(event) => match self.hear(event) {
                    // The job had finished before the worker was told to stop.
                    Some(Ok(answer)) => return WatchEnd::Answered(Ok(answer)),
                    Some(Err(_)) => break,
                    None => {}
                },
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        WatchEnd::Stopped(reason)
    }

    /// Ends all that is left of the job.
    fn end(mut self, job: &Job, ending: WatchEnd) -> Result<Answer> {
        let launcher = self.supervisor.launcher;
        let mut late_answer = None;
        if launcher.is_some() {
            // A launcher that is killed cannot give its job back.
            self.child.stdin = None;
            late_answer = self.wait_for_launcher();
            self.tree.terminate();
            self.wait_for_launcher();
        }
        self.tree.kill();
        let may_have_orphans = job.is_forked() || !matches!(ending, WatchEnd::Answered(Ok(_)));
        // What a launcher leaves, such as a shared connection, may serve other steps.
        if may_have_orphans && launcher.is_none() {
            self.tree.kill_orphans();
        }
        let worker = &self.supervisor.config.worker;
        let status = self.child.wait().with_path("wait for the worker", worker)?;
        let late_answer = late_answer.or(self.drain());
        let result = match (ending, late_answer, launcher) {
            (WatchEnd::Stopped(error), ..) => Err(error),
            // A host that was suspended may see the worker's end before its last reply.
            (WatchEnd::Answered(result), ..) | (WatchEnd::Died, Some(result), _) => result,
            (WatchEnd::Died, None, Some(launcher)) => {
                Err(launcher.cause_of_end(status, self.transcript))
            }
            (WatchEnd::Died, None, None) => Err(cause_of_death(status)),
        };
        match (result, self.awaited_child) {
            (Err(error), Some(child)) if error.kind() == ErrorKind::TimedOut => Err(error.and(
                format_args!("the step had exited, but not its child `{child}`"),
            )),
            (Err(error), _) if error.kind() == ErrorKind::Crashed => {
                Err(with_function(error, job, &self.crash_frames))
            }
            (result, _) => result,
        }
    }

    /// Returns the worker's answer if that comes meanwhile.
    fn wait_for_launcher(&mut self) -> Option<Result<Answer>> {
        const PAUSE: Duration = Duration::from_millis(1);
        let mut answer = None;
        let mut clock = Clock::new(LAUNCHER_GRACE);
        while self.is_running() && clock.count().is_ok() {
            match self.events.recv_timeout(TICK) {
                Ok(event) => answer = answer.or(self.hear(event)),
                Err(_) => thread::sleep(PAUSE),
            }
        }
        answer
    }

    /// Takes what the ended worker printed last, and returns its answer if that was still unread.
    fn drain(&mut self) -> Option<Result<Answer>> {
        let mut answer = None;
        let mut reads = 0;
        while reads < DRAIN_READS
            && let Ok(event) = self.events.recv_timeout(DRAIN_LIMIT)
        {
            if let WorkerEvent::Output(_) = event {
                reads += 1;
            }
            answer = answer.or(self.hear(event));
        }
        answer
    }
}

/// Suspends every block that this process is running, calls `pause`, and resumes them. A front end
/// does this on Ctrl-Z, which does not reach the blocks by itself. Windows suspends nothing.
pub fn with_blocks_suspended(pause: impl FnOnce()) {
    platform::with_trees_suspended(pause);
}
