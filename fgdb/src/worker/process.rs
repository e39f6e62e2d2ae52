//! A worker's process before it has a job.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;

use fgdb_store::model::error::{Result, WithPath};

use crate::config::Config;
use crate::platform::ProcessTree;
use crate::worker::launcher::Launcher;
use crate::worker::listen::{WorkerEvent, listen};

/// A worker, or the launcher that will start it.
pub(super) struct WorkerProcess {
    pub(super) child: Child,
    pub(super) tree: ProcessTree,
    pub(super) events: Receiver<WorkerEvent>,
}

/// The worker of a serial run's next script. It starts while the script before it runs, which saves
/// a chain of short steps a twentieth of its time.
pub(crate) struct SpareWorker {
    /// Its current folder until it has a job.
    folder: PathBuf,
    is_wanted: AtomicBool,
    waiting: Mutex<Option<WorkerProcess>>,
}

impl WorkerProcess {
    pub(super) fn start(
        config: &Config,
        launcher: Option<&Launcher>,
        folder: &Path,
        is_for_script: bool,
    ) -> Result<Self> {
        let mut command = Command::new(&config.worker);
        command.current_dir(folder);
        if let Some(launcher) = launcher {
            command = launcher.command();
            command.arg(&config.worker);
        }
        command
            .args(&config.worker_args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (mut child, tree) = ProcessTree::spawn(&mut command, is_for_script)
            .with_path("start the worker", command.get_program().as_ref())?;
        let events = listen(&mut child, launcher.is_some());
        Ok(Self {
            child,
            tree,
            events,
        })
    }
}

impl SpareWorker {
    pub(crate) fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            is_wanted: AtomicBool::new(false),
            waiting: Mutex::default(),
        }
    }

    /// Says whether another script follows the one that starts next.
    pub(crate) fn set_wanted(&self, is_wanted: bool) {
        self.is_wanted.store(is_wanted, Ordering::Relaxed);
    }

    pub(super) fn take(&self) -> Option<WorkerProcess> {
        let mut process = self.waiting.lock().expect("no holder panics").take()?;
        matches!(process.child.try_wait(), Ok(None)).then_some(process)
    }

    /// If that fails, the next step starts a worker by itself, and reports why it cannot.
    pub(super) fn start_if_wanted(&self, config: &Config) {
        if self.is_wanted.load(Ordering::Relaxed) {
            let process = WorkerProcess::start(config, None, &self.folder, true);
            *self.waiting.lock().expect("no holder panics") = process.ok();
        }
    }
}

impl Drop for SpareWorker {
    fn drop(&mut self) {
        if let Some(mut process) = self.take() {
            process.tree.kill();
            let _ = process.child.wait();
        }
    }
}
