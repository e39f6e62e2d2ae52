//! Waits for the children that a step leaves at work, since its output is not whole before they
//! end.
//!
//! The rule is that children are waited for until they have been idle for a time. No one can tell a
//! child that sleeps before its next write from a helper that will sleep for ever. So that time is
//! longer, the stronger the sign that they may write.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use fgdb_store::files::folder;
use fgdb_store::{Error, Result};

use crate::platform;
use crate::platform::{ChildProcess, Children, WriteSign};
use crate::serve::job_control::JobControl;
use crate::worker::protocol::Reply;

/// The children are judged once in this time.
const ROUND: Duration = Duration::from_millis(200);
/// A helper that only polls uses less processor time in a round.
const BUSY_TIME: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_millis(4);
const NOTICE_AFTER: Duration = Duration::from_secs(2);

/// The step whose children are waited for.
pub(super) struct Parent<'a> {
    pub(super) output: &'a Path,
    /// A script's own folder. A child that runs a file from there is a part of the step.
    pub(super) home: Option<&'a Path>,
    pub(super) is_forked: bool,
}

/// What tells whether the children have done anything since an earlier look.
struct Activity {
    cpu_time: Duration,
    files: Vec<FileState>,
}

#[derive(PartialEq)]
struct FileState {
    path: PathBuf,
    size: u64,
    modified: Option<SystemTime>,
}

impl Parent<'_> {
    /// Runs the step, and if it succeeds, waits until its children have ended or are idle.
    pub(super) fn run<T>(
        &self,
        control: &JobControl,
        step: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let children = Children::watch(self.is_forked);
        let answer = step()?;
        self.wait_for(&children, control)?;
        Ok(answer)
    }

    fn wait_for(&self, children: &Children, control: &JobControl) -> Result {
        let mut alive = children.alive();
        if alive.is_empty() {
            return Ok(());
        }
        let start = Instant::now();
        let mut has_given_notice = false;
        let mut idle_time = Duration::ZERO;
        let mut before = Activity::now(&alive, self.output);
        loop {
            control.send(&Reply::WaitsFor(alive[0].name.clone()));
            alive = after_a_round(children, control)?;
            let Some(ChildProcess { name, id, .. }) = alive.first() else {
                return Ok(());
            };
            let child = format!("its child `{name}` (process {id})");
            let now = Activity::now(&alive, self.output);
            if now.differs_from(&before) || alive.iter().any(|child| child.is_runnable) {
                idle_time = Duration::ZERO;
            } else {
                idle_time += ROUND;
                let sign = self.write_sign(&alive);
                if idle_time >= idle_limit(sign) {
                    let warn = |warning| control.send(&Reply::Warning(warning));
                    return give_up_on(&child, sign, warn);
                }
            }
            before = now;
            if start.elapsed() >= NOTICE_AFTER && !has_given_notice {
                let notice = format!(
                    "the step has exited, but {child} may still write; waiting until that ends"
                );
                control.send(&Reply::Warning(notice));
                has_given_notice = true;
            }
        }
    }

    fn write_sign(&self, alive: &[ChildProcess]) -> WriteSign {
        let mut sign = platform::write_sign(self.output, alive);
        for folder in [self.output].into_iter().chain(self.home) {
            // A command line may have any path to it, but each ends in this code.
            let code = folder.file_name().unwrap_or_default().to_string_lossy();
            if alive
                .iter()
                .any(|child| child.command_line.contains(&*code))
            {
                sign = sign.max(WriteSign::KnowsFolder);
            }
        }
        sign
    }
}

impl Activity {
    fn now(alive: &[ChildProcess], output: &Path) -> Self {
        let mut files = Vec::new();
        for entry in folder::entries(output).unwrap_or_default() {
            files.push(FileState {
                size: entry.metadata.len(),
                modified: entry.metadata.modified().ok(),
                path: entry.path,
            });
        }
        let cpu_time = alive.iter().map(|child| child.cpu_time).sum();
        Self { cpu_time, files }
    }

    fn differs_from(&self, before: &Self) -> bool {
        self.cpu_time.abs_diff(before.cpu_time) >= BUSY_TIME || self.files != before.files
    }
}

/// The children that are left then. It returns at once when the last has ended.
fn after_a_round(children: &Children, control: &JobControl) -> Result<Vec<ChildProcess>> {
    let start = Instant::now();
    loop {
        thread::sleep(PAUSE);
        let alive = children.alive();
        if control.is_stopping() {
            return Err(Error::cancelled());
        }
        if alive.is_empty() || start.elapsed() >= ROUND {
            return Ok(alive);
        }
    }
}

fn idle_limit(sign: WriteSign) -> Duration {
    match sign {
        WriteSign::None => ROUND,
        WriteSign::KnowsFolder => Duration::from_secs(3),
        WriteSign::HasFileOpen => Duration::from_secs(60),
    }
}

/// Ends the wait for an idle child, which is then ended with the worker. A file that it still has
/// open may not be whole, so that fails the step.
fn give_up_on(child: &str, sign: WriteSign, warn: impl FnOnce(String)) -> Result {
    match sign {
        WriteSign::None => {}
        WriteSign::KnowsFolder => warn(format!(
            "the step left {child} idle, and that was ended; \
             if it had more to write, make the step wait for it"
        )),
        WriteSign::HasFileOpen => {
            let seconds = idle_limit(sign).as_secs();
            let message = format!(
                "the step has exited, but {child} has been idle for {seconds} s with an output \
                 file open"
            );
            let hint = "make the step wait for its children, or end them, before it exits";
            return Err(Error::new(message).with_hint(hint));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_file_is_never_taken_for_whole() {
        let warn = |warning| panic!("{warning}");
        let error = give_up_on("its child", WriteSign::HasFileOpen, warn).unwrap_err();
        assert!(
            error
                .to_string()
                .contains("idle for 60 s with an output file open")
        );
        assert!(give_up_on("its child", WriteSign::None, warn).is_ok());
    }
}
