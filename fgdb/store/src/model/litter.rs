//! What file managers, editors and tools leave among a user's files.

use std::collections::HashSet;

/// A folder that holds this file is a virtual environment of Python.
pub const VENV_FILE: &str = "pyvenv.cfg";

/// Names of files or folders. Letter case is ignored, as Windows does.
const NAMES: [&str; 13] = [
    ".DS_Store",
    ".Rhistory",
    ".Rproj.user",
    ".git",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".venv",
    "Thumbs.db",
    "__MACOSX",
    "__pycache__",
    "desktop.ini",
];

/// The start and the end of a name.
const PATTERNS: [(&str, &str); 9] = [
    // macOS keeps a file's attributes in such a file, on FAT and on shares.
    ("._", ""),
    // These are Vim's swap files.
    (".", ".swp"),
    (".", ".swo"),
    (".", ".swn"),
    // These are backups, and Emacs's locks and automatic saves.
    ("", "~"),
    (".#", ""),
    ("#", "#"),
    // These are the locks of LibreOffice and of Microsoft Office.
    (".~lock.", "#"),
    ("~$", ""),
];

/// Whether a file or a folder of that name is litter, wherever it lies.
pub fn is_litter_name(name: &str) -> bool {
    let fits = |&(start, end): &(&str, &str)| {
        name.len() > start.len() + end.len() && name.starts_with(start) && name.ends_with(end)
    };
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)) || PATTERNS.iter().any(fits)
}

/// Whether a path is a tool's cache, or lies in one. Such litter can change what a step computes.
pub(crate) fn is_in_cache(path: &str) -> bool {
    let is_cache = |name: &str| name == "__pycache__" || name.ends_with("_cache");
    path.split('/').any(is_cache)
}

/// Tells the litter among the paths in one block.
pub struct Litter {
    /// The folders of the virtual environments.
    environments: HashSet<String>,
}

impl Litter {
    /// `paths` are all that one block has, with `/`.
    pub fn among<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut environments = HashSet::new();
        for path in paths {
            if let Some((folder, VENV_FILE)) = path.rsplit_once('/') {
                environments.insert(folder.to_owned());
            }
        }
        Self { environments }
    }

    /// Whether that path is litter, or lies in a folder that is.
    pub fn has(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        path.split('/').any(is_litter_name)
            || folders.any(|folder| self.environments.contains(folder))
    }
}

/// Sync clients put these in the name of the file that has lost a conflict.
const CONFLICT_MARKS: [&str; 4] = [
    "conflicted copy",
    "競合コピー",
    ".sync-conflict-",
    "_conflict-",
];

/// Whether a name says in words that it is a sync client's copy.
pub fn is_marked_as_conflict(name: &str) -> bool {
    CONFLICT_MARKS.iter().any(|mark| name.contains(mark))
}

/// Whether a path is a copy that a sync client has made. `exists` says whether a path is a file.
///
/// Some clients mark such a copy only with a number or the computer's name, as in `data 2.csv`,
/// `data (1).csv` and `data-LAPTOP.csv`. That counts only beside the original.
pub(crate) fn is_conflict_copy(path: &str, exists: impl Fn(&str) -> bool) -> bool {
    if is_marked_as_conflict(path) {
        return true;
    }
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let dot = path[name_start..]
        .rfind('.')
        .map_or(path.len(), |dot| name_start + dot);
    let (stem, ending) = path.split_at(dot);
    let is_number = |text: &str| text.trim_matches(['(', ')']).parse::<u8>().is_ok();
    let is_computer = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_uppercase())
            && text
                .chars()
                .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '-')
    };
    stem.match_indices([' ', '-']).any(|(at, separator)| {
        let mark = &stem[at + 1..];
        let is_mark = if separator == " " {
            is_number(mark)
        } else {
            is_computer(mark)
        };
        is_mark && exists(&format!("{}{ending}", &stem[..at]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_conflict_copies_of_sync_clients_are_told_from_other_files() {
        let is_copy = |path| is_conflict_copy(path, |original| original == "a.b/data.csv");
        for path in [
            "a.b/data (lab-pc's conflicted copy 2026-12-29).csv",
            "a.b/data (研究室 の競合コピー 2026-12-29).csv",
            "a.b/data.sync-conflict-20261229-120000-ABCDEFG.csv",
            "a.b/data-DESKTOP-4F2K9.csv",
            "a.b/data (1).csv",
            "a.b/data 2.csv",
        ] {
            assert!(is_copy(path), "{path}");
        }
        for path in [
            "a.b/data-2.csv",
            "a.b/data-old.csv",
            "a.b/other-PC.csv",
            "data 2.csv",
        ] {
            assert!(!is_copy(path), "{path}");
        }
    }
}
