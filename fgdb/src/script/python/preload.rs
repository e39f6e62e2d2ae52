//! `preload`: one Python process imports a block's modules, and each step is forked from it.
//!
//! That process is the block's own command, held up in its start-up by `fgdb_preload.py`. It runs
//! under a worker like any script, so it ends with its host.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use fgdb_store::places::Identity;
use fgdb_store::{Error, ErrorKind, Result, Stage, stop_if_cancelled};

use crate::observer::Observer;
use crate::platform::fork_server;
use crate::platform::tracer::TRACE_VARIABLE;
use crate::script::Script;
use crate::script::environments::{EPOCH_VARIABLE, Environments, RECORD_VARIABLE};
use crate::script::python::failure::explain_failure;
use crate::worker::protocol::{CommandCall, Fork, Job, ScriptCall, Usage};
use crate::worker::supervise::Supervisor;
use crate::worker::transcript::Transcript;

/// The process prints this once it takes requests.
const READY: &[u8] = b"\0fgdb is ready\n";
/// The stand-in for a step's arguments. A Python that ignores the hook runs the script with it.
const STAND_IN: &str = "--help";
const TICK: Duration = Duration::from_millis(20);

/// A function's server, or `None` if that could not be started.
type Slot = Arc<OnceLock<Option<Arc<ForkServer>>>>;

/// The servers of one run, by the code of their function.
#[derive(Default)]
pub(crate) struct ForkServers(Mutex<HashMap<String, Slot>>);

/// The first step of a function, from which its server is made.
pub(crate) struct FirstStep<'a> {
    pub(crate) root: &'a Path,
    pub(crate) script: &'a Script,
    pub(crate) call: &'a ScriptCall,
    pub(crate) environments: &'a Environments,
}

pub(crate) struct ForkServer {
    socket: String,
    /// How many of a step's arguments it has already.
    own_words: usize,
    /// What the modules printed as they were imported.
    pub(crate) printed: Vec<u8>,
    pub(crate) usage: Usage,
    _process: Process,
}

/// The server's process, which is ended when this is dropped.
struct Process {
    is_cancelled: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
    /// Python resolves the script's path in its current folder, so that must last.
    _stage: Stage,
}

enum News {
    Printed(Vec<u8>),
    Ended(Error),
}

/// The observer of a server's worker.
struct Listener {
    news: Sender<News>,
    is_cancelled: Arc<AtomicBool>,
}

impl ForkServers {
    /// The first step of a function starts its server, and the others wait for that.
    pub(crate) fn get(
        &self,
        function: &str,
        model: FirstStep,
        supervisor: Supervisor,
    ) -> Option<Arc<ForkServer>> {
        if model.script.preload.is_empty() || !fork_server::IS_POSSIBLE {
            return None;
        }
        let mut slots = self.0.lock().expect("no holder panics");
        let slot = Arc::clone(slots.entry(function.into()).or_default());
        drop(slots);
        let start = || match ForkServer::start(&model, supervisor) {
            Ok(server) => Some(Arc::new(server)),
            Err(error) if error.kind() == ErrorKind::Cancelled => None,
            Err(error) => {
                let warning =
                    format!("`preload` is not used, so each step starts by itself: {error}");
                supervisor.observer.warning(&warning);
                None
            }
        };
        slot.get_or_init(start).clone()
    }
}

impl ForkServer {
    fn start(model: &FirstStep, supervisor: Supervisor) -> Result<Self> {
        let own_words = model.script.words.len();
        let home = &model.call.home;
        // Its folder lies as deep as a step's own, so the same relative paths hold.
        let stage = Stage::new(model.root, "preload")?;
        let call = ScriptCall {
            runtime: model.call.runtime.clone(),
            home: home.clone(),
            output: stage.folder.clone(),
            args: [&model.call.args[..own_words], &[STAND_IN.into()]].concat(),
            label: model.call.label.clone(),
            epoch: None,
            own_folders: vec![home.clone()],
            modules: model.call.modules.clone(),
            threads: model.call.threads.clone(),
        };
        let current = stage.folder.clone();
        let socket = format!("fgdb-{}", Identity::new("socket")?.code);

        let mut launch = model
            .environments
            .launch(&call, &current, supervisor.observer)?;
        let home_in_hex = base16ct::lower::encode_string(home.as_os_str().as_encoded_bytes());
        let modules = model.script.preload.join(" ");
        launch
            .command
            .set("FGDB_PRELOAD", &format!("{socket} {home_in_hex} {modules}"));

        let (process, news) = Process::start(launch.command.clone(), current, stage, supervisor);
        let printed = wait_until_ready(&news, supervisor)?;
        Ok(Self {
            socket,
            own_words,
            printed,
            usage: model.environments.used(launch, &call, None),
            _process: process,
        })
    }

    /// The request for a step that would otherwise be started by `command`.
    pub(crate) fn fork(&self, command: &CommandCall) -> Fork {
        let value = |name: &str| {
            command
                .variables
                .get(name)
                .cloned()
                .flatten()
                .unwrap_or_default()
        };
        let mut fields = vec![
            value(RECORD_VARIABLE),
            value(TRACE_VARIABLE),
            value(EPOCH_VARIABLE),
        ];
        fields.extend_from_slice(&command.args[self.own_words..]);
        Fork {
            socket: self.socket.clone(),
            request: fields.join("\0"),
        }
    }
}

/// Returns what was printed until then.
fn wait_until_ready(news: &Receiver<News>, supervisor: Supervisor) -> Result<Vec<u8>> {
    let start = Instant::now();
    let mut printed = Vec::new();
    loop {
        match news.recv_timeout(TICK) {
            Ok(News::Printed(bytes)) => printed.extend(bytes),
            Ok(News::Ended(error)) => return Err(error),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Error::new("its thread has ended")),
        }
        if let Some(end) = printed.windows(READY.len()).position(|part| part == READY) {
            printed.truncate(end);
            return Ok(printed);
        }
        stop_if_cancelled(&supervisor.observer)?;
        if supervisor
            .timeout
            .is_some_and(|limit| start.elapsed() > limit)
        {
            return Err(Error::new("the imports took longer than a step may"));
        }
    }
}

impl Process {
    fn start(
        command: CommandCall,
        current: PathBuf,
        stage: Stage,
        supervisor: Supervisor,
    ) -> (Self, Receiver<News>) {
        let (sender, news) = mpsc::channel();
        let is_cancelled = Arc::default();
        let listener = Listener {
            news: sender,
            is_cancelled: Arc::clone(&is_cancelled),
        };
        let config = supervisor.config.clone();
        let thread = thread::spawn(move || {
            let mut transcript = Transcript::default();
            let job = Job::Command(command);
            let error =
                match Supervisor::new(&config, &listener).run(&job, &current, &mut transcript) {
                    Ok(_) => Error::new("this Python does not load fgdb's hook"),
                    Err(error) => explain_failure(error, &transcript.text(), None),
                };
            let _ = listener.news.send(News::Ended(error));
        });
        let process = Self {
            is_cancelled,
            thread: Some(thread),
            _stage: stage,
        };
        (process, news)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl Observer for Listener {
    fn output(&self, bytes: &[u8]) {
        // No one listens once the server is ready.
        let _ = self.news.send(News::Printed(bytes.into()));
    }

    fn cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}
