//! A worker's process before it has a job.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::Receiver;

use fgdb_store::{Result, WithPath};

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
