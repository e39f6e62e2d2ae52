//! The journal: one file for each commit, which never changes. The index follows from these alone.
//!
//! An entry is named by its timestamp and by the hash of its text. So the names of two copies of a
//! store never collide, and sorted names are the order in which all entries count.
//!
//! Each entry names the latest entries before it, as a commit of git does. An entry that no other
//! names has a file in `heads/`. An index has all entries if it has those heads, and the stamp of
//! the journal's folder is the one that it noted. Otherwise the whole journal is listed.

pub(crate) mod draft;
pub(crate) mod entry;
pub(crate) mod event;
pub(crate) mod printed;

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::disk::stamp::Stamp;
use crate::disk::{file_system, folder, retrying};
use crate::journal::entry::EntryName;
use crate::layout::JOURNAL;
use crate::model::error::{Result, WithPath};

const HEADS: &str = "heads";
const ENTRY_ENDING: &str = ".jsonl";

pub(crate) fn entry_path(root: &Path, name: &EntryName) -> PathBuf {
    root.join(JOURNAL).join(format!("{name}{ENTRY_ENDING}"))
}

/// The names of all entries, oldest first. Any other file, such as a conflict copy, is left out.
pub(crate) fn entry_names(root: &Path) -> Result<Vec<EntryName>> {
    names_in(&root.join(JOURNAL), ENTRY_ENDING)
}

pub(crate) fn has_entries(root: &Path) -> bool {
    let mut files = fs::read_dir(root.join(JOURNAL))
        .into_iter()
        .flatten()
        .flatten();
    files.any(|file| name_of(&file, ENTRY_ENDING).is_some())
}

pub(crate) fn heads(root: &Path) -> Result<Vec<EntryName>> {
    names_in(&heads_folder(root), "")
}

/// The heads whose entries have not arrived, or are lost. A head is made only after its entry.
pub(crate) fn heads_without_entry(root: &Path) -> Result<Vec<EntryName>> {
    let mut heads = heads(root)?;
    heads.retain(|head| !entry_path(root, head).exists());
    Ok(heads)
}

/// A text that changes when an entry arrives, also by a tool that sets the folder's time back.
pub(crate) fn stamp(root: &Path) -> Option<String> {
    Some(Stamp::of(&root.join(JOURNAL).metadata().ok()?).text)
}

pub(crate) fn add_head(root: &Path, name: &EntryName) -> Result {
    let heads = heads_folder(root);
    create_folder(&heads)?;
    // Some tools copy no empty file.
    fs::write(heads.join(name.to_string()), name.to_string()).with_path("write in", &heads)?;
    Ok(())
}

/// A head that stays only makes the folder longer, and the next commit tries again.
pub(crate) fn remove_head(root: &Path, name: &EntryName) {
    let _ = retrying::remove_file(heads_folder(root).join(name.to_string()));
}

fn heads_folder(root: &Path) -> PathBuf {
    root.join(JOURNAL).join(HEADS)
}

/// Makes a folder of the journal durably, unless it is there.
fn create_folder(folder: &Path) -> Result {
    if !folder.is_dir() {
        folder::create_durably(folder).with_path("create", folder)?;
    }
    Ok(())
}

fn sync_folder(folder: &Path) -> Result {
    file_system::sync_folder(folder).with_path("write", folder)
}

fn names_in(folder: &Path, ending: &str) -> Result<Vec<EntryName>> {
    let files = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        files => files.with_path("read", folder)?,
    };
    let mut names = Vec::new();
    for file in files {
        names.extend(name_of(&file.with_path("read", folder)?, ending));
    }
    names.sort();
    Ok(names)
}

fn name_of(file: &fs::DirEntry, ending: &str) -> Option<EntryName> {
    EntryName::parse(file.file_name().to_str()?.strip_suffix(ending)?)
}
