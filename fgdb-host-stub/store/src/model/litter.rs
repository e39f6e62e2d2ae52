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
