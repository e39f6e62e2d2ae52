//! A Python process that says which interpreter it is, and which file it would import for a name.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use fgdb_store::{Result, stop_if_cancelled};

use crate::observer::Observer;
use crate::platform;
use crate::script::python::failure::no_interpreter;
use crate::script::record::fields;
use crate::worker::protocol::ModuleFolders;

const TICK: Duration = Duration::from_millis(20);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The probe's process, which is ended when this is dropped.
pub(super) struct Probe {
    child: Child,
    replies: Receiver<Vec<String>>,
}

/// What an interpreter says of itself.
pub(super) struct InterpreterReport {
    pub(super) executable: PathBuf,
    pub(super) version: String,
    pub(super) platform: String,
    /// The entries of PYTHONPATH, each made absolute.
    pub(super) search_path: Vec<PathBuf>,
    /// Each as `NAME=VALUE`.
    pub(super) variables: Vec<String>,
}

/// Where a module is.
#[derive(Clone)]
pub(super) struct Location {
    /// The folder in which its top-level package lies.
    pub(super) root: PathBuf,
    pub(super) file: PathBuf,
}

impl Probe {
    pub(super) fn start(mut command: Command, named: &Path) -> Result<Self> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child =
            platform::spawn(&mut command).map_err(|error| no_interpreter(named, &error))?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            for line in output.split(b'\n').map_while(Result::ok) {
                if let Some(fields) = fields(&line) {
                    let _ = sender.send(fields);
                }
            }
        });
        Ok(Self { child, replies })
    }

    /// `None` if it gives none, as Python 2 would not.
    pub(super) fn report(&self, observer: &dyn Observer) -> Result<Option<InterpreterReport>> {
        let reply = self.reply(observer)?.unwrap_or_default();
        let [executable, version, platform, search_path, variables @ ..] = &reply[..] else {
            return Ok(None);
        };
        Ok(Some(InterpreterReport {
            executable: executable.into(),
            version: version.clone(),
            platform: platform.clone(),
            search_path: search_path.lines().map(PathBuf::from).collect(),
            variables: variables.into(),
        }))
    }

    pub(super) fn find(
        &mut self,
        module: &str,
        folders: &ModuleFolders,
        observer: &dyn Observer,
    ) -> Result<Option<Location>> {
        let requests = self.child.stdin.as_mut().expect("it is piped");
        let text = |folder: &Option<PathBuf>| {
            folder
                .clone()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let question = [module.into(), text(&folders.beside), text(&folders.stored)].join("\0");
        // A process that has ended gives no reply.
        let _ = writeln!(
            requests,
            "{}",
            base16ct::lower::encode_string(question.as_bytes())
        );
        let reply = self.reply(observer)?.unwrap_or_default();
        let [root, file] = &reply[..] else {
            return Ok(None);
        };
        Ok(Some(Location {
            root: root.into(),
            file: file.into(),
        }))
    }

    fn reply(&self, observer: &dyn Observer) -> Result<Option<Vec<String>>> {
        let start = Instant::now();
        loop {
            let received = self.replies.recv_timeout(TICK);
            stop_if_cancelled(&observer)?;
            match received {
                Err(RecvTimeoutError::Timeout) if start.elapsed() < LONGEST_WAIT => {}
                received => return Ok(received.ok()),
            }
        }
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
