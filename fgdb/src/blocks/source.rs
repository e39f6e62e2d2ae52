//! Copying what a user names into a folder of ours. Only the copy is ever looked at or loaded.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use fgdb_store::files::{VENV_FILE, existing_real_path, folder, is_litter_name};
use fgdb_store::records::{DATA_FILE, SYSTEM_FILE};
use fgdb_store::{Error, Result, WithPath, stop_if_cancelled};
use serde_json::json;
use walkdir::{DirEntry, WalkDir};

use crate::blocks::declaration::Declaration;
use crate::blocks::single_script::SingleScript;
use crate::observer::Observer;
use crate::script::declared::BLOCK_FILE;

/// Copies a function's folder, or makes one around a library or a single script.
pub(crate) fn copy_function(source: &Path, target: &Path, observer: &dyn Observer) -> Result {
    let real = resolve(source)?;
    if real.is_dir() {
        // This refuses a wrong folder before all of it is copied.
        Declaration::read(&real)?;
        return copy_folder(&real, target, observer);
    }
    if let Some(script) = SingleScript::at(source) {
        return script.copy_to(target, observer);
    }
    let file = source.file_name().unwrap_or_default().to_string_lossy();
    folder::copy_file(&real, &target.join(&*file)).with_path("copy", source)?;
    write_line(target, BLOCK_FILE, &json!({ "library": file }).to_string())
}

/// Copies a data folder, or a single file. A CSV file becomes data.csv.
pub(crate) fn copy_data(source: &Path, target: &Path, observer: &dyn Observer) -> Result {
    let real = resolve(source)?;
    if real.is_dir() {
        return copy_folder(&real, target, observer);
    }
    let mut name = source.file_name().unwrap_or_default();
    if has_extension(source, "csv") {
        name = DATA_FILE.as_ref();
    }
    if name.eq_ignore_ascii_case(SYSTEM_FILE) {
        let error = Error::new(format!("a block's {SYSTEM_FILE} is fgdb's own"));
        return Err(error.with_hint("rename the file"));
    }
    folder::copy_file(&real, &target.join(name)).with_path("copy", source)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// The canonical path of a source, unless it is missing, is empty or holds the store at `root`.
pub(crate) fn require_addable(root: &Path, source: &Path) -> Result<PathBuf> {
    let real = resolve(source)?;
    if real.is_dir() && resolve(root)?.starts_with(&real) {
        let error = Error::new("it contains the store");
        return Err(error.with_hint("keep each block in a folder of its own"));
    }
    let walk = WalkDir::new(&real).into_iter();
    let mut kept = walk.filter_entry(|entry| entry.depth() == 0 || !is_litter(entry.path()));
    // Whatever else is wrong with it shows when it is copied.
    if kept.all(|entry| entry.is_ok_and(|entry| entry.file_type().is_dir())) {
        return Err(Error::new("the folder holds no file"));
    }
    Ok(real)
}

/// The canonical path of a file or a folder.
fn resolve(source: &Path) -> Result<PathBuf> {
    refuse_broken_link(source, "it")?;
    let real = existing_real_path(source).map_err(|error| Error::new(error.to_string()))?;
    if !real.is_dir() && !real.is_file() {
        return Err(Error::new("it is neither a file nor a folder"));
    }
    Ok(real)
}

pub(crate) fn write_line(folder: &Path, file: &str, line: &str) -> Result {
    let path = folder.join(file);
    fs::write(&path, format!("{line}\n")).with_path("write", &path)
}

/// Links within the folder are followed. `source` is canonical.
fn copy_folder(source: &Path, target: &Path, observer: &dyn Observer) -> Result {
    let mut left_out = Vec::new();
    let mut has_a_file = false;
    let mut walk = WalkDir::new(source)
        .min_depth(1)
        .follow_links(true)
        .into_iter();
    while let Some(entry) = walk.next() {
        stop_if_cancelled(&observer)?;
        // A link that leads nowhere is an error of the walk, but it can be left out all the same.
        let path = match &entry {
            Ok(entry) => entry.path().to_owned(),
            Err(error) => error.path().unwrap_or(source).to_owned(),
        };
        let name = folder::relative_name(&path, source);
        if name == SYSTEM_FILE || (path != source && is_litter(&path)) {
            left_out.push(name);
            if entry.is_ok_and(|entry| entry.file_type().is_dir()) {
                walk.skip_current_dir();
            }
            continue;
        }
        refuse_broken_link(&path, &format!("`{name}`"))?;
        let entry = entry.with_path("read", &path)?;
        copy_entry(&entry, source, target)?;
        has_a_file |= entry.file_type().is_file();
    }
    if !left_out.is_empty() {
        left_out.sort();
        observer.warning(&format!("left out of the block: {}", left_out.join(", ")));
    }
    if !has_a_file {
        return Err(Error::new("the folder holds no file"));
    }
    Ok(())
}

pub(super) fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    is_litter_name(&name.to_string_lossy()) || path.join(VENV_FILE).is_file()
}

fn refuse_broken_link(path: &Path, subject: &str) -> Result {
    if let Ok(target) = path.read_link()
        && !path.exists()
    {
        let message = format!("{subject} is a broken link to {}", target.display());
        return Err(Error::new(message).with_hint("restore what it leads to, or remove the link"));
    }
    Ok(())
}

fn copy_entry(entry: &DirEntry, source: &Path, target: &Path) -> Result {
    let path = entry.path();
    let name = folder::relative_name(path, source);
    if entry.path_is_symlink() {
        let destination = existing_real_path(path).with_path("read", path)?;
        if !destination.starts_with(source) {
            let error = Error::new(format!("the link `{name}` leads out of the folder"));
            let hint = "replace it with a copy, so that the block holds all that it needs";
            return Err(error.with_hint(hint));
        }
    }
    let below = path
        .strip_prefix(source)
        .expect("the walk stays below its start");
    let copy = target.join(below);
    let copied = if entry.file_type().is_dir() {
        fs::create_dir(&copy)
    } else if entry.file_type().is_file() {
        folder::copy_file(path, &copy)
    } else {
        let message = format!("`{name}` is neither a file nor a folder");
        return Err(Error::new(message));
    };
    match copied {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let message = format!("the store's disk cannot tell `{name}` from another name there");
            Err(Error::new(message).with_hint("rename it by more than its letter case"))
        }
        copied => copied.with_path("copy", path),
    }
}
