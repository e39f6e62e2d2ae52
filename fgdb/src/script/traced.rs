//! Turns the calls that the tracer saw into the notes of what a step took from outside.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::platform::tracer::{Action, TracedCall};
use crate::script::record::{self, Note};

/// The hooks look for these paths once their interpreter has started.
const PYTHON_HAS_STARTED: &str = "/fgdb-has-started/python";
const R_HAS_STARTED: &str = "/fgdb-has-started/r";
/// A static program that only reads the system's files. Python's `ctypes.util` starts it.
const LIBRARY_LISTER: &str = "ldconfig";

/// How the step's first process came to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FirstProcess {
    /// It is a Python, whose version is recorded, or a wrapper that starts one.
    Python,
    /// It is another program, which is recorded already. It may be a script.
    Other,
    /// It is the worker of a native block.
    Worker,
    /// It was forked from a Python that had started before the trace.
    Forked,
}

#[derive(Default)]
pub(super) struct Traced {
    pub(super) notes: Vec<Note>,
    /// The names of the programs that were started, and did not load the tracer.
    pub(super) unseen_programs: BTreeSet<String>,
    /// The paths that R used while it ran the profile of its project.
    pub(super) of_r_start: HashSet<PathBuf>,
}

/// What the step has done with a path so far.
#[derive(Default)]
struct PathUse {
    /// The file's time when it was first read, if the step had not made it by then.
    read_as_of: Option<u128>,
    is_read: bool,
    is_found: bool,
    /// It was sought and not found.
    is_missed: bool,
    is_written: bool,
    is_made: bool,
    listings: usize,
    /// The folder's time when it was first listed.
    listed_as_of: Option<u128>,
}

/// `None` if the step's first process did not load the tracer. `searched` has a folder once for
/// each time that Python listed it to find a module.
pub(super) fn notes_of(
    mut calls: Vec<TracedCall>,
    first: FirstProcess,
    searched: &[&Path],
) -> Option<Traced> {
    let mut traced = Traced {
        unseen_programs: unseen_programs(&calls),
        ..Traced::default()
    };
    if first != FirstProcess::Forked {
        let position = calls.iter().position(is_begin)?;
        if let (Action::Begin(running), FirstProcess::Other) =
            (calls.remove(position).action, first)
        {
            traced.notes.push(Note::Interpreter(running));
        }
    }
    if first == FirstProcess::Python {
        let position = calls
            .iter()
            .position(|call| call.path == *PYTHON_HAS_STARTED);
        calls.drain(..position.unwrap_or(0));
    }
    for position in start_up(&calls, R_HAS_STARTED) {
        traced.of_r_start.insert(calls[position].path.clone());
    }
    // What Python reads as it starts belongs to its installation.
    let of_python_start = start_up(&calls, PYTHON_HAS_STARTED);

    let mut uses = PathUses::default();
    for (position, call) in calls.into_iter().enumerate() {
        let is_mark = call.path == *PYTHON_HAS_STARTED || call.path == *R_HAS_STARTED;
        if !is_mark && !of_python_start.contains(&position) {
            uses.add(call, &mut traced.notes);
        }
    }
    for folder in searched {
        if let Some(listed) = uses.paths.get_mut(*folder) {
            listed.listings = listed.listings.saturating_sub(1);
        }
    }
    traced.notes.extend(uses.notes());
    Some(traced)
}

fn is_begin(call: &TracedCall) -> bool {
    matches!(call.action, Action::Begin(_))
}

/// Each program that is started must begin. They are matched by the names of their files.
fn unseen_programs(calls: &[TracedCall]) -> BTreeSet<String> {
    let mut awaited: HashMap<&OsStr, isize> = HashMap::new();
    for call in calls {
        let change = match call.action {
            Action::Exec => 1,
            Action::ExecFailed(_) | Action::Begin(_) => -1,
            _ => continue,
        };
        let name = call.path.file_name().unwrap_or_default();
        let count = awaited.entry(name).or_default();
        // The first process begins, though no traced one has started it.
        *count = (*count + change).max(0);
    }
    awaited.retain(|&name, count| *count > 0 && name != LIBRARY_LISTER);
    let names = awaited.into_keys();
    names.map(|name| name.to_string_lossy().into()).collect()
}

/// The positions of the calls that a process made between its begin and its look for `mark`.
fn start_up(calls: &[TracedCall], mark: &str) -> HashSet<usize> {
    let mut positions = HashSet::new();
    let mut starting = HashSet::new();
    for (position, call) in calls.iter().enumerate().rev() {
        if call.path == *mark {
            starting.insert(call.process);
        } else if is_begin(call) {
            starting.remove(&call.process);
        } else if starting.contains(&call.process) {
            positions.insert(position);
        }
    }
    positions
}

#[derive(Default)]
struct PathUses {
    paths: HashMap<PathBuf, PathUse>,
    /// The target of each link that the step has made. The link itself may be gone at the end.
    links: HashMap<PathBuf, PathBuf>,
}

impl PathUses {
    /// A program gets its note at once.
    fn add(&mut self, call: TracedCall, notes: &mut Vec<Note>) {
        let TracedCall { modified, .. } = call;
        let path = match call.action {
            Action::Link(_) => call.path,
            _ => self.behind_own_links(call.path),
        };
        let used = self.paths.entry(path.clone()).or_default();
        match call.action {
            Action::Read | Action::Look | Action::List | Action::ListTree if modified.is_none() => {
                used.is_missed |= !used.is_made;
                used.is_read |= call.action == Action::Read;
            }
            Action::Read => {
                used.is_read = true;
                if !used.is_made {
                    used.read_as_of = used.read_as_of.or(modified);
                }
            }
            Action::Look => used.is_found = true,
            Action::List => {
                used.listings += 1;
                used.listed_as_of = used.listed_as_of.or(modified);
            }
            Action::ListTree => {
                let entries = WalkDir::new(&path).into_iter().flatten();
                for folder in entries.filter(|entry| entry.file_type().is_dir()) {
                    self.paths.entry(folder.into_path()).or_default().listings += 1;
                }
            }
            Action::Write | Action::Create | Action::Replace if modified.is_none() => {
                used.is_made = true;
            }
            Action::Made => used.is_made = true,
            Action::Write => used.is_written = true,
            Action::Create | Action::Exec => {}
            // If the file is as it was, the step was not allowed to replace it.
            Action::Replace => used.is_made |= record::modified(&path) != modified,
            Action::Link(target) => {
                used.is_made = true;
                let target = path.parent().unwrap_or(&path).join(target);
                self.links.insert(path, target);
            }
            Action::ExecFailed(name) if name.components().count() == 1 => {
                notes.push(Note::NoProgram(name.to_string_lossy().into()));
            }
            Action::ExecFailed(_) => used.is_missed |= modified.is_none(),
            Action::Begin(running) => {
                if !used.is_made {
                    notes.push(Note::Program(path));
                }
                notes.push(Note::Interpreter(running));
            }
        }
    }

    fn behind_own_links(&self, path: PathBuf) -> PathBuf {
        for link in path.ancestors() {
            if let (Some(target), Ok(rest)) = (self.links.get(link), path.strip_prefix(link)) {
                return target.join(rest).components().collect();
            }
        }
        path
    }

    fn notes(&self) -> Vec<Note> {
        let made = self.paths.iter().filter(|(_, used)| used.is_made);
        let written_folders: HashSet<_> =
            made.clone().filter_map(|(path, _)| path.parent()).collect();
        let temporary: HashSet<_> = made
            .map(|(path, _)| path.as_path())
            .filter(|path| !path.exists())
            .collect();
        let mut notes = Vec::new();
        for (path, used) in &self.paths {
            if path
                .ancestors()
                .skip(1)
                .any(|folder| temporary.contains(folder))
            {
                continue;
            }
            let is_as_step_left_it = used.is_made || written_folders.contains(path.as_path());
            let path = path.clone();
            let modified = used.read_as_of;
            if modified.is_some() && (used.is_made || used.is_written) {
                notes.push(Note::Updated { path, modified });
            } else if modified.is_some() {
                notes.push(Note::Read { path, modified });
            } else if used.listings > 0 {
                notes.push(match used.listed_as_of.filter(|_| !is_as_step_left_it) {
                    None => Note::Visited(path),
                    modified => Note::Read { path, modified },
                });
            } else if used.is_made {
                // A step that makes a missing file, and reads it, would read it the next time too.
                if used.is_missed && used.is_read {
                    notes.push(Note::Updated { path, modified });
                }
            } else if used.is_missed {
                notes.push(Note::Missed(path));
            } else if used.is_found && !used.is_written {
                notes.push(Note::Found(path));
            }
        }
        notes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THERE: Option<u128> = Some(1);

    fn calls(list: Vec<(Action, &str, Option<u128>)>) -> Vec<TracedCall> {
        let call = |(action, path, modified): (Action, &str, _)| TracedCall {
            action,
            process: 1,
            path: path.into(),
            modified,
        };
        list.into_iter().map(call).collect()
    }

    fn notes(list: Vec<(Action, &str, Option<u128>)>, searched: &[&Path]) -> Vec<Note> {
        let traced = notes_of(calls(list), FirstProcess::Forked, searched);
        traced.unwrap().notes
    }

    #[test]
    fn what_the_step_has_made_does_not_count_unless_it_had_sought_that_as_a_cache() {
        let made_and_read = || vec![(Action::Replace, "/t", None), (Action::Read, "/t", THERE)];
        assert_eq!(notes(made_and_read(), &[]), []);
        let mut cached = vec![(Action::Look, "/t", None)];
        cached.extend(made_and_read());
        let (path, modified) = ("/t".into(), None);
        assert_eq!(notes(cached, &[]), [Note::Updated { path, modified }]);
        let logged = vec![
            (Action::Look, "/log", THERE),
            (Action::Write, "/log", THERE),
        ];
        assert_eq!(notes(logged, &[]), []);
    }

    #[test]
    fn a_file_behind_a_link_that_the_step_has_made_counts_by_its_own_path() {
        let link = Action::Link("/data".into());
        let list = vec![(link, "/t/ref", None), (Action::Read, "/t/ref/a", THERE)];
        let (path, modified) = ("/data/a".into(), THERE);
        assert_eq!(notes(list, &[]), [Note::Read { path, modified }]);
    }

    #[test]
    fn a_folder_counts_if_it_was_listed_more_often_than_python_searched_it() {
        let listed = |times| Vec::from_iter((0..times).map(|_| (Action::List, "/src", THERE)));
        let searched = [Path::new("/src")];
        assert_eq!(notes(listed(1), &searched), []);
        let (path, modified) = ("/src".into(), THERE);
        assert_eq!(notes(listed(2), &searched), [Note::Read { path, modified }]);
    }

    #[test]
    fn a_program_that_was_started_and_has_not_begun_is_unseen() {
        let list = calls(vec![
            (Action::Begin("/bin/sh".into()), "/bin/sh", THERE),
            (Action::Exec, "/opt/cat", None),
            (Action::ExecFailed("/opt/cat".into()), "/opt/cat", None),
            (Action::Exec, "/bin/cat", THERE),
            (Action::Begin("/bin/cat".into()), "/bin/cat", THERE),
            (Action::Exec, "/sbin/ldconfig", THERE),
            (Action::Exec, "/static/sh", THERE),
        ]);
        assert_eq!(unseen_programs(&list), BTreeSet::from(["sh".into()]));
        assert!(notes_of(Vec::new(), FirstProcess::Other, &[]).is_none());
    }
}
