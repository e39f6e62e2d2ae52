//! The folder that makes a step's Python note what it uses. It stands first in PYTHONPATH, and has
//! the hook of R too.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fgdb_store::places::Scratch;
use fgdb_store::{Error, Result, WithPath};

use crate::script::r;
use crate::worker::protocol::{ModuleFolders, Variables};

const PROBE_FILE: &str = "fgdb_probe.py";
const HOOK_FILES: [(&str, &str); 8] = [
    (
        "fgdb_fork_safety.py",
        include_str!("hook/fgdb_fork_safety.py"),
    ),
    ("fgdb_preload.py", include_str!("hook/fgdb_preload.py")),
    (PROBE_FILE, include_str!("hook/fgdb_probe.py")),
    ("fgdb_imports.py", include_str!("hook/fgdb_imports.py")),
    ("fgdb_reads.py", include_str!("hook/fgdb_reads.py")),
    ("fgdb_stored.py", include_str!("hook/fgdb_stored.py")),
    (r::HOOK_FILE, r::HOOK),
    ("sitecustomize.py", include_str!("hook/sitecustomize.py")),
];
/// The variable with the entries that PYTHONPATH cannot hold, one on each line. sitecustomize.py
/// reads it.
const SEARCH_PATH_VARIABLE: &str = "FGDB_SEARCH_PATH";

pub(crate) struct Hook {
    /// The folder with the hook's files, and a folder for each step's record.
    scratch: Scratch,
    step_count: u32,
}

impl Hook {
    /// Writes the hook in the store at `root`, if there is one and PYTHONPATH can hold its path.
    pub(crate) fn new(root: Option<&Path>, temp_dir: &Path) -> Result<Self> {
        let scratch = match root.filter(|root| fits_a_list(root)) {
            Some(root) => Scratch::new(root, temp_dir, 0)?,
            None => Scratch::outside(temp_dir)?,
        };
        if !fits_a_list(scratch.path()) {
            let message = format!("PYTHONPATH cannot hold the path {}", temp_dir.display());
            let hint = "set TMPDIR (TMP on Windows) to a folder whose path has no `:` or `;`";
            return Err(Error::new(message).with_hint(hint));
        }
        for (name, text) in HOOK_FILES {
            fs::write(scratch.path().join(name), text).with_path("write in", scratch.path())?;
        }
        Ok(Self {
            scratch,
            step_count: 0,
        })
    }

    pub(super) fn probe_file(&self) -> PathBuf {
        self.scratch.path().join(PROBE_FILE)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// A new folder in which a step notes its imports.
    pub(crate) fn new_record(&mut self) -> Result<PathBuf> {
        self.step_count += 1;
        let folder = self.scratch.path().join(self.step_count.to_string());
        fs::create_dir(&folder).with_path("create", &folder)?;
        Ok(folder)
    }

    /// The variables with which Python loads the hook, and then searches the user's folders.
    pub(crate) fn variables(&self, search_path: &[PathBuf]) -> Variables {
        let mut listed = vec![self.scratch.path()];
        let mut unlisted = None;
        if search_path.iter().all(|folder| fits_a_list(folder)) {
            listed.extend(search_path.iter().map(PathBuf::as_path));
        } else {
            let lines: Vec<_> = search_path
                .iter()
                .map(|path| path.to_string_lossy())
                .collect();
            unlisted = Some(lines.join("\n"));
        }
        let listed = env::join_paths(listed).expect("each of them fits");
        Variables::from([
            ("PYTHONPATH".into(), Some(listed.to_string_lossy().into())),
            (SEARCH_PATH_VARIABLE.into(), unlisted),
        ])
    }
}

/// The variables from which sitecustomize.py learns of these folders.
pub(crate) fn module_variables(folders: &ModuleFolders) -> Variables {
    let text = |folder: &Option<PathBuf>| Some(folder.as_ref()?.to_string_lossy().into_owned());
    Variables::from([
        ("FGDB_BESIDE".into(), text(&folders.beside)),
        ("FGDB_STORED".into(), text(&folders.stored)),
        (
            "FGDB_STORED_FIRST".into(),
            folders.prefers_stored.then(|| "1".into()),
        ),
    ])
}

/// The entries of PYTHONPATH, as they are meant in the user's folder.
pub(crate) fn users_search_path() -> Result<Vec<PathBuf>> {
    let Some(given) = env::var_os("PYTHONPATH").filter(|list| !list.is_empty()) else {
        return Ok(Vec::new());
    };
    let folder = env::current_dir().with_path("read", Path::new("."))?;
    Ok(env::split_paths(&given)
        .map(|entry| folder.join(entry))
        .collect())
}

/// On Windows a path with a `;` could be quoted, but Python would not read that.
fn fits_a_list(path: &Path) -> bool {
    env::join_paths([path]).is_ok_and(|list| list == path.as_os_str())
}
