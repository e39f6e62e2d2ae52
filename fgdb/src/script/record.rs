//! The notes that the hooks of a step's processes leave. Each process has a file in one folder.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fgdb_store::files::real_path;

/// R gives the time of a file as a float, which is not exact to the nanosecond.
const NANOSECONDS_OF_DOUBT: u128 = 2000;

/// A time in nanoseconds since 1970. `None` for a file that is not there.
pub(super) type Modified = Option<u128>;

pub(super) enum Note {
    Import(ImportNote),
    /// A file was opened for reading.
    Read {
        path: PathBuf,
        modified: Modified,
    },
    /// A folder was listed, or a file was read that the step had written. What is there when the
    /// step has ended counts.
    Visited(PathBuf),
    /// A program was started by that name, which led to that file.
    Program {
        name: String,
        path: PathBuf,
    },
    Variable(String),
    /// R has loaded a package. `is_usual` says that a new R would search that library.
    RPackage {
        name: String,
        library: PathBuf,
        is_usual: bool,
    },
    /// The step's first Python has ended in good order.
    End,
}

pub(super) struct ImportNote {
    pub(super) found: Found,
    pub(super) module: String,
    /// The folder in which its top-level package lies.
    pub(super) root: PathBuf,
    pub(super) file: PathBuf,
    pub(super) modified: Modified,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Found {
    /// A new process would find it by its name.
    ByName,
    /// The step has added its folder to Python's path.
    OnOwnPath,
    /// The step has loaded that very file.
    ByFile,
}

impl Note {
    /// The file or folder that the step has used.
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Import(import) => Some(&import.file),
            Self::Read { path, .. } | Self::Visited(path) | Self::Program { path, .. } => {
                Some(path)
            }
            Self::RPackage { library, .. } => Some(library),
            Self::Variable(_) | Self::End => None,
        }
    }
}

pub(super) fn notes(record: &Path) -> impl Iterator<Item = Note> {
    let processes = fs::read_dir(record).into_iter().flatten().flatten();
    processes
        .flat_map(|process| lines(&process.path()))
        .filter_map(|line| note_of(&line))
}

fn note_of(line: &[String]) -> Option<Note> {
    let line: Vec<_> = line.iter().map(String::as_str).collect();
    Some(match line[..] {
        ["import", found, module, root, file, modified] => Note::Import(ImportNote {
            found: match found {
                "name" => Found::ByName,
                "path" => Found::OnOwnPath,
                _ => Found::ByFile,
            },
            module: module.into(),
            root: root.into(),
            file: file.into(),
            modified: modified.parse().ok(),
        }),
        ["read", path, modified] => Note::Read {
            path: path.into(),
            modified: modified.parse().ok(),
        },
        ["visited", path] => Note::Visited(path.into()),
        ["program", name, path] => Note::Program {
            name: name.into(),
            path: path.into(),
        },
        ["variable", name] => Note::Variable(name.into()),
        ["r-package", name, library, is_usual] => Note::RPackage {
            name: name.into(),
            library: library.into(),
            is_usual: is_usual == "TRUE",
        },
        ["end"] => Note::End,
        _ => return None,
    })
}

pub(super) fn lines(file: &Path) -> Vec<Vec<String>> {
    let bytes = fs::read(file).unwrap_or_default();
    bytes
        .split(|&byte| byte == b'\n')
        .filter_map(fields)
        .collect()
}

/// Reads a line that `fgdb_imports.line` has made.
pub(super) fn fields(line: &[u8]) -> Option<Vec<String>> {
    let bytes = base16ct::lower::decode_vec(line.strip_prefix(b"fgdb ")?.trim_ascii_end()).ok()?;
    Some(
        String::from_utf8_lossy(&bytes)
            .split('\0')
            .map(String::from)
            .collect(),
    )
}

pub(super) fn modified(file: &Path) -> Modified {
    let modified = fs::metadata(file).and_then(|file| file.modified()).ok()?;
    Some(
        modified
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos(),
    )
}

/// Whether a file's two times are the same. If not, what the step had read is not known.
pub(super) fn is_same_time(then: Modified, now: u128) -> bool {
    then.is_some_and(|then| then.abs_diff(now) <= NANOSECONDS_OF_DOUBT)
}

/// Whether a path has lost some of its bytes on the way from the step.
pub(super) fn is_garbled(path: &Path) -> bool {
    path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER)
}

/// Tells the files of a step's blocks from others, whatever links lead to them.
pub(super) struct OwnFolders {
    real: HashSet<PathBuf>,
    /// For the folder of each file so far, its real path.
    parents: HashMap<PathBuf, PathBuf>,
}

impl OwnFolders {
    pub(super) fn new(folders: &[PathBuf]) -> Self {
        Self {
            real: folders.iter().map(|folder| real_path(folder)).collect(),
            parents: HashMap::new(),
        }
    }

    pub(super) fn hold(&mut self, path: &Path) -> bool {
        let real = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if !path.is_symlink() => {
                let known = self.parents.entry(parent.into());
                known.or_insert_with(|| real_path(parent)).join(name)
            }
            _ => real_path(path),
        };
        real.ancestors().any(|folder| self.real.contains(folder))
    }
}
