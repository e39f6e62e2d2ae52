//! Waits for the children that a step leaves at work, since its output is not whole before they
//! end.
//!
//! No one can tell a child that sleeps before its next write from a helper that will sleep for
//! ever. So the stronger the sign that it may write, the longer an idle child is waited for.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use fgdb_store::files::folder;
use fgdb_store::{Error, Result};

use crate::platform;
use crate::platform::{ChildProcess, Children, Tie};
use crate::serve::job_control::JobControl;
use crate::worker::protocol::Reply;

/// The children are judged once in this time.
const ROUND: Duration = Duration::from_millis(200);
/// A helper that only polls uses less processor time in a round.
const BUSY_TIME: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_millis(4);
/// How long children may be idle if they know the output folder, and if they have a file open in
/// it.
const PATIENCE_WITH_FOLDER: Duration = Duration::from_secs(3);
const PATIENCE_WITH_FILE: Duration = Duration::from_secs(60);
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

#[derive(Debug, PartialEq)]
enum ChildVerdict {
    Wait,
    /// The children are helpers, and end with the worker.
    Leave,
    LeaveWithWarning,
    Fail,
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
                match verdict(self.tie(&alive), idle_time) {
                    ChildVerdict::Wait => {}
                    ChildVerdict::Leave => return Ok(()),
                    ChildVerdict::LeaveWithWarning => {
                        control.send(&Reply::Warning(format!(
                            "the step left {child} idle, and that was ended; \
                             if it had more to write, make the step wait for it"
                        )));
                        return Ok(());
                    }
                    ChildVerdict::Fail => return Err(left_open(&child)),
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

    fn tie(&self, alive: &[ChildProcess]) -> Tie {
        let mut tie = platform::tie_to(self.output, alive);
        for folder in [self.output].into_iter().chain(self.home) {
            // A command line may have any path to it, but each ends in this code.
            let code = folder.file_name().unwrap_or_default().to_string_lossy();
            if alive
                .iter()
                .any(|child| child.command_line.contains(&*code))
            {
                tie = tie.max(Tie::KnowsFolder);
            }
        }
        tie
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

fn verdict(tie: Tie, idle_time: Duration) -> ChildVerdict {
    match tie {
        Tie::None => ChildVerdict::Leave,
        Tie::KnowsFolder if idle_time >= PATIENCE_WITH_FOLDER => ChildVerdict::LeaveWithWarning,
        Tie::HasFileOpen if idle_time >= PATIENCE_WITH_FILE => ChildVerdict::Fail,
        _ => ChildVerdict::Wait,
    }
}

fn left_open(child: &str) -> Error {
    let seconds = PATIENCE_WITH_FILE.as_secs();
    let message = format!(
        "the step has exited, but {child} has been idle for {seconds} s with an output file open"
    );
    Error::new(message)
        .with_hint("make the step wait for its children, or end them, before it exits")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_file_is_never_taken_for_whole_and_no_idle_child_is_waited_for_without_end() {
        for (tie, seconds, expected) in [
            (Tie::None, 0, ChildVerdict::Leave),
            (Tie::KnowsFolder, 2, ChildVerdict::Wait),
            (Tie::KnowsFolder, 3, ChildVerdict::LeaveWithWarning),
            (Tie::HasFileOpen, 59, ChildVerdict::Wait),
            (Tie::HasFileOpen, 60, ChildVerdict::Fail),
        ] {
            assert_eq!(verdict(tie, Duration::from_secs(seconds)), expected);
        }
    }
}
