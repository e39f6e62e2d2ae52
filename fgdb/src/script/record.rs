//! The notes of what a step has used. The hooks of its processes each leave a file of them in one
//! folder, and on Linux `traced` makes more from what the tracer saw.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// R gives the time of a file as a float, which is not exact to the nanosecond.
const NANOSECONDS_OF_DOUBT: u128 = 2000;

/// A time in nanoseconds since 1970. `None` for a file that is not there.
pub(super) type Modified = Option<u128>;

#[derive(Debug, PartialEq)]
pub(super) enum Note {
    Import(ImportNote),
    /// A file was opened for reading, or a folder was listed in which the step has made nothing.
    Read {
        path: PathBuf,
        modified: Modified,
    },
    /// A folder was listed, or a file was read that the step had written. What is there when the
    /// step has ended counts.
    Visited(PathBuf),
    /// A file was read or sought for reading, and then written. The time is from before that.
    Updated {
        path: PathBuf,
        modified: Modified,
    },
    /// It was looked for and found, and not read.
    Found(PathBuf),
    /// It was looked for, and not found.
    Missed(PathBuf),
    /// A program was started.
    Program(PathBuf),
    /// This file ran for a program. It is the program itself, unless that is a script.
    Interpreter(PathBuf),
    /// No program of that name was on the PATH.
    NoProgram(String),
    /// Python listed this folder to find a module.
    Searched(PathBuf),
    /// Python found no module of that name, or only that of its standard library.
    Sought(String),
    /// This belongs to a Python or an R whose version is recorded.
    Installation(PathBuf),
    /// R searches this folder for packages.
    RLibrary(PathBuf),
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

#[derive(Clone, Debug, PartialEq)]
pub(super) struct ImportNote {
    pub(super) found: Found,
    pub(super) module: String,
    /// The folder in which its top-level package lies.
    pub(super) root: PathBuf,
    pub(super) file: PathBuf,
    pub(super) modified: Modified,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Found {
    /// A new process would find it by its name.
    ByName,
    /// The step has added its folder to Python's path.
    OnOwnPath,
    /// The step has loaded that very file.
    ByFile,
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
        ["read", path, ""] => Note::Missed(path.into()),
        ["read", path, modified] => Note::Read {
            path: path.into(),
            modified: modified.parse().ok(),
        },
        ["visited", path] => Note::Visited(path.into()),
        ["program", path] => Note::Program(path.into()),
        ["searched", path] => Note::Searched(path.into()),
        ["sought", module] => Note::Sought(module.into()),
        ["installation", path] => Note::Installation(path.into()),
        ["r-library", path] => Note::RLibrary(path.into()),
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
