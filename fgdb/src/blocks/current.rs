//! A step's current folder. It is empty and the step's own, and what is left there joins the
//! result.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use fgdb_store::files::{digest, file_system, folder, is_litter_name, retrying};
use fgdb_store::places::{SPARE_FOLDER, STAGING};
use fgdb_store::{Error, ErrorKind, Result, WithPath};

/// An error's cause is looked for in this many of the last lines that the block printed.
const LAST_LINES: usize = 6;
/// How systems, languages and libraries say that a path leads nowhere, in lower case.
const MISSING_FILE_PHRASES: [&str; 14] = [
    "no such file",
    "no files found",
    "filenotfounderror",
    "non-existent directory",
    "does not exist in current working directory",
    "cannot open",
    "can't open",
    "unable to open",
    "unable to find file",
    "cannot find the",
    "(os error 2)",
    "(os error 3)",
    "そのようなファイル",
    "が見つかりません",
];

/// The path of a folder as a step sees it from its current folder, which lies beside its output.
/// `folder` is relative to the store.
pub(crate) fn as_seen_by_step(folder: &str) -> String {
    match folder.strip_prefix(STAGING) {
        Some(beside) => format!("..{beside}"),
        None => format!("../../{folder}"),
    }
}

/// Moves what a step has left in `current` to its output, and returns the new names.
///
/// A replay passes the names at the top of the `recorded` result. It takes only those, since a
/// recorded run may not have kept its leftovers.
pub(super) fn join_leftovers(
    current: &Path,
    output: &Path,
    recorded: Option<&BTreeSet<String>>,
) -> Result<Vec<String>> {
    let mut joined = Vec::new();
    for leftover in leftovers(current)? {
        let name = leftover.file_name().unwrap_or_default();
        let mut target = output.join(name);
        if is_copy(&leftover, &target) {
            continue;
        }
        let mut top = name.to_string_lossy().into_owned();
        if target.symlink_metadata().is_ok() {
            top = SPARE_FOLDER.into();
            target = output.join(SPARE_FOLDER).join(name);
        }
        if recorded.is_none_or(|names| names.contains(&top)) {
            move_new(&leftover, &target)?;
            joined.push(folder::relative_name(&target, output));
        }
    }
    Ok(joined)
}

/// The files and folders, sorted. A link or a socket holds no data, and is left out like litter.
fn leftovers(current: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    // A step may have removed the folder.
    for entry in fs::read_dir(current).into_iter().flatten() {
        let entry = entry.with_path("read", current)?;
        let kind = entry.file_type().with_path("read", &entry.path())?;
        let is_litter = is_litter_name(&entry.file_name().to_string_lossy());
        if (kind.is_file() || kind.is_dir()) && !is_litter {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Many scripts write a file where they are, and then copy it to their output.
fn is_copy(leftover: &Path, in_output: &Path) -> bool {
    let hash = |path| digest::of_whole_file(path).ok();
    leftover.is_file()
        && in_output.is_file()
        && hash(leftover).is_some_and(|own| hash(in_output) == Some(own))
}

fn move_new(from: &Path, to: &Path) -> Result {
    if to.symlink_metadata().is_ok() {
        let message = format!(
            "a file of the current folder would replace {}",
            to.display()
        );
        return Err(Error::new(message));
    }
    let parent = to.parent().expect("it is in the output");
    fs::create_dir_all(parent).with_path("create", parent)?;
    retrying::rename(from, to).with_path("create", to)?;
    // A link in the output may lead to its old place.
    file_system::leave_link(from, to);
    Ok(())
}

/// Adds a hint if the step's last words say that a relative path is missing, and that path means
/// something in one of the `users_folders`, and nothing in `current`.
pub(super) fn explain_missing_path(
    error: Error,
    printed: &str,
    current: &Path,
    users_folders: &[&Path],
) -> Error {
    if error.kind() != ErrorKind::Other {
        return error;
    }
    // A native block has its cause in the message. For a script that starts with its own name.
    let message = error.to_string();
    let cause = message.split_once(": ").map_or("", |(_, cause)| cause);
    let last_lines = printed.lines().rev().take(LAST_LINES).chain([cause]);
    for line in last_lines.filter(|line| reports_missing_file(line)) {
        for path in possible_paths(line) {
            let is_meant = |folder: &&&Path| leads_somewhere(path, folder);
            if let Some(folder) = users_folders.iter().find(is_meant)
                && !leads_somewhere(path, current)
            {
                return error.with_hint(format!(
                    "`{path}` is relative to {}, but each step has an empty current folder of its \
                     own; make that file an input, or put it in the block",
                    folder.display()
                ));
            }
        }
    }
    error
}

fn reports_missing_file(line: &str) -> bool {
    let line = line.to_lowercase();
    MISSING_FILE_PHRASES
        .iter()
        .any(|phrase| line.contains(phrase))
}

/// All that is in quotes, and each other word that has a dot or a slash.
fn possible_paths(line: &str) -> Vec<&str> {
    let is_quote = |c| "'\"`‘’“”".contains(c);
    let is_gap = |c: char| c.is_whitespace() || ":,()".contains(c);
    let mut paths: Vec<_> = line.split(is_quote).skip(1).step_by(2).collect();
    let words = line.split(|c| is_quote(c) || is_gap(c));
    paths.extend(words.filter(|word| word.contains(['.', '/', '\\'])));
    paths
}

/// Whether a relative path's first name is there. The rest may be a file that was to be written.
fn leads_somewhere(path: &str, folder: &Path) -> bool {
    let mut start = folder.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::Normal(name) => return start.join(name).exists(),
            Component::CurDir | Component::ParentDir => start.push(part),
            Component::RootDir | Component::Prefix(_) => return false,
        }
    }
    false
}
