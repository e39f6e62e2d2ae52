//! The command that a user puts before each step's worker.

use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::process::{Command, ExitStatus};

use fgdb_store::{Error, ErrorKind, Result};

use crate::platform;
use crate::worker::transcript::Transcript;

/// Slurm says why a step has ended within this many lines of the end.
const QUOTED_LINES: usize = 3;
const QUOTED_CHARS: usize = 300;

pub(crate) struct Launcher {
    /// As the user named it.
    name: String,
    program: PathBuf,
    args: Vec<OsString>,
}

impl Launcher {
    /// `None` if there are no words.
    pub(crate) fn find(words: &[OsString]) -> Result<Option<Self>> {
        let Some((name, args)) = words.split_first() else {
            return Ok(None);
        };
        let found = which::which(name)
            .ok()
            .and_then(|path| path::absolute(path).ok());
        let name = name.to_string_lossy().into_owned();
        let Some(program) = found else {
            let hint =
                "its first word is a program on the PATH, or the path of one; there is no shell";
            return Err(Error::new(format!("cannot find the launcher `{name}`")).with_hint(hint));
        };
        let args = args.into();
        Ok(Some(Self {
            name,
            program,
            args,
        }))
    }

    /// The worker's command is to be appended. It runs in the user's folder.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args);
        // A job that waits in a queue would not notice that its host is gone.
        platform::terminate_with_this_thread(&mut command);
        command
    }

    /// The error of a step whose launcher has ended without the worker's answer.
    pub(super) fn cause_of_end(&self, status: ExitStatus, transcript: &Transcript) -> Error {
        let name = &self.name;
        let how = match platform::crash_cause(status) {
            Some(cause) => format!("was ended by {cause}"),
            None => format!("exited with status {}", status.code().unwrap_or_default()),
        };
        let last_words = last_words(&transcript.text());
        let Some(machine) = &transcript.machine else {
            let hint = "a launcher must run the command that follows it, and pass on its stdin \
                        and stdout; fgdb must have the same path on every machine";
            let message =
                format!("the launcher `{name}` {how} before the step started{last_words}");
            return Error::new(message).with_hint(hint);
        };
        let message = format!("the step was cut off on {machine}, and `{name}` {how}{last_words}");
        Error::of(ErrorKind::Crashed, message)
    }
}

fn last_words(printed: &str) -> String {
    let lines: Vec<_> = printed
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let mut words = String::new();
    for line in &lines[lines.len().saturating_sub(QUOTED_LINES)..] {
        let separator = if words.is_empty() { ":" } else { ";" };
        words += &format!("{separator} {line:.QUOTED_CHARS$}");
    }
    words
}
