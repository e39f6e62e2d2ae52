//! Tells whether the folder or file from which a block was added has changed since.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fgdb_store::Reader;
use fgdb_store::disk::file_names::composed;
use fgdb_store::disk::folder::FolderEntry;
use fgdb_store::disk::stamp::Stamp;
use fgdb_store::disk::{digest, folder};
use fgdb_store::index::sources::BlockSource;
use fgdb_store::model::block::{Block, FileRecord, SYSTEM_FILE, content_files};

pub(crate) use fgdb_store::model::error::{ErrorKind, Result};
use walkdir::WalkDir;

use crate::blocks::source::is_litter;
use crate::observer::Observer;

/// `None` if it cannot be read.
pub(super) fn look_at(path: &Path) -> Option<BlockSource> {
    Some(BlockSource {
        path: path.into(),
        fingerprint: fingerprint(&files_of(path)?),
    })
}

/// The source's path, if it has changed. One that is gone, as on another machine, has not.
pub(crate) fn changed_source(
    store: &Reader,
    block: &Block,
    observer: &dyn Observer,
) -> Result<Option<PathBuf>> {
    let Some(BlockSource {
        path,
        fingerprint: then,
    }) = store.source(block)?
    else {
        return Ok(None);
    };
    let Some(entries) = files_of(&path) else {
        return Ok(None);
    };
    if then.is_some() && then == fingerprint(&entries) {
        return Ok(None);
    }
    let stored = store.files(block)?;
    let stored: Vec<_> = content_files(&stored).collect();
    match is_unchanged(&entries, path.is_dir(), &stored, observer) {
        Ok(true) => Ok(None),
        Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
        _ => Ok(Some(path)),
    }
}

fn is_unchanged(
    entries: &[FolderEntry],
    is_folder: bool,
    stored: &[&FileRecord],
    observer: &dyn Observer,
) -> Result<bool> {
    if !is_folder {
        // A single file may be stored under another name, and beside files that fgdb has made.
        let now = entries[0].record(&observer)?;
        return Ok(stored.iter().any(|record| record.sha256 == now.sha256));
    }
    let by_name: HashMap<_, _> = stored
        .iter()
        .map(|record| (composed(&record.file), record))
        .collect();
    for entry in entries {
        let record = by_name.get(&composed(&entry.name));
        let Some(record) = record.filter(|record| record.size == entry.metadata.len()) else {
            return Ok(false);
        };
        if entry.record(&observer)?.sha256 != record.sha256 {
            return Ok(false);
        }
    }
    Ok(entries.len() == stored.len())
}

/// The files that adding it would store.
fn files_of(source: &Path) -> Option<Vec<FolderEntry>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(source).follow_links(true).sort_by_file_name();
    let is_stored = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_litter(entry.path());
    for entry in walk.into_iter().filter_entry(is_stored).flatten() {
        let name = folder::relative_name(entry.path(), source);
        if entry.file_type().is_file() && name != SYSTEM_FILE {
            files.push(FolderEntry {
                name,
                metadata: entry.path().metadata().ok()?,
                path: entry.into_path(),
            });
        }
    }
    (source.is_dir() || !files.is_empty()).then_some(files)
}

/// `None` if a file is so fresh that an edit might not show in its stamp.
fn fingerprint(files: &[FolderEntry]) -> Option<String> {
    let mut texts = String::new();
    for FolderEntry { name, metadata, .. } in files {
        let stamp = Some(Stamp::of(metadata)).filter(Stamp::is_settled)?;
        texts += &format!("{name}\0{}\0", stamp.text);
    }
    Some(digest::of_bytes(texts))
}
