//! Tells whether the folder or file from which a block was added has changed since.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fgdb_store::files::{
    FolderEntry, Stamp, composed, digest, file_system, folder, have_same_content, structure_of,
};
use fgdb_store::records::{
    Block, BlockSource, Category, FileRecord, SYSTEM_FILE, Structure, content_files,
};
use fgdb_store::{Auditor, Error, ErrorKind, Reader, Result, Sealed};
use walkdir::WalkDir;

use crate::blocks::single_script::SingleScript;
use crate::blocks::source::is_litter;
use crate::observer::Observer;

/// `None` if it cannot be read.
pub(super) fn look_at(category: Category, path: &Path) -> Option<BlockSource> {
    Some(BlockSource {
        path: path.into(),
        fingerprint: fingerprint(&entries_of(category, path)?),
    })
}

/// The source's path, if it has changed. One that is gone, as on another machine, has not. Nor has
/// one that was added under another name since, for then this block is meant as an earlier state.
pub(crate) fn changed_source(
    store: &Reader,
    block: &Block,
    observer: &dyn Observer,
) -> Result<Option<PathBuf>> {
    let Some(path) = store.source(block)? else {
        return Ok(None);
    };
    let Some(entries) = entries_of(block.category, &path) else {
        return Ok(None);
    };
    if store.source_has_other_name(block)? || is_copy(store, block, &path, &entries, observer)? {
        return Ok(None);
    }
    Ok(Some(path))
}

/// The source's path, if that is there and has not changed.
pub(crate) fn unchanged_source(
    store: &Reader,
    block: &Block,
    observer: &dyn Observer,
) -> Result<Option<PathBuf>> {
    if let Some(path) = store.source(block)?
        && let Some(entries) = entries_of(block.category, &path)
        && is_copy(store, block, &path, &entries, observer)?
    {
        return Ok(Some(path));
    }
    Ok(None)
}

/// The block that the name means, if adding that path under it would change nothing.
pub(crate) fn unchanged_copy(
    store: &Reader,
    category: Category,
    name: &str,
    path: &Path,
    observer: &dyn Observer,
) -> Result<Option<Block>> {
    if let Some(block) = store.by_name(category, name)?
        && store.is_source_of(&block, path)? == Some(true)
        && !store.is_in_conflict(category, name)?
        && let Some(entries) = entries_of(category, path)
        && is_copy(store, &block, path, &entries, observer)?
        && Auditor::new(store, &observer).is_intact(&block)?
    {
        return Ok(Some(block));
    }
    Ok(None)
}

/// Refuses a block that has only its file's name, if that means a result or another file so far.
pub(crate) fn refuse_takeover(store: &Reader, sealed: &Sealed) -> Result {
    let new = sealed.block();
    let (Some(source), Some(current)) = (&sealed.source, store.by_name(new.category, &new.name)?)
    else {
        return Ok(());
    };
    if current.dropped || have_same_content(&current, new) {
        return Ok(());
    }
    let meaning = match (store.source(&current)?, store.origin(&current)?) {
        (Some(_), _) if store.is_source_of(&current, &source.path)? == Some(true) => return Ok(()),
        (Some(other), _) => format!("a copy of {}", other.display()),
        (None, Some(run)) => format!("the result of `{run}`"),
        (None, None) => return Ok(()),
    };
    let (path, name) = (source.path.display(), &new.name);
    let message = format!("cannot add {path}: the name `{name}` means {meaning}");
    Err(Error::new(message).with_hint(format!(
        "give it another name with `fgdb add-block --name`, or `--name {name}` to make it the next \
         version"
    )))
}

/// Whether the block has the source's files. They are read only if their stamps have changed.
fn is_copy(
    store: &Reader,
    block: &Block,
    source: &Path,
    entries: &[FolderEntry],
    observer: &dyn Observer,
) -> Result<bool> {
    let now = fingerprint(entries);
    if now.is_some() && now == store.source_fingerprint(block)? {
        return Ok(true);
    }
    let stored = store.files(block)?;
    let stored: Vec<_> = content_files(&stored).collect();
    let compared = if source.is_dir() || single_script(block.category, source).is_some() {
        has_same_files(entries, block, &stored, observer)
    } else {
        has_file(&entries[0], &stored, observer)
    };
    let is_same = match compared {
        Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
        compared => compared.unwrap_or(false),
    };
    if is_same && let Some(now) = now {
        store.remember_fingerprint(block, now);
    }
    Ok(is_same)
}

/// A single file may be stored under another name, and beside files that fgdb has made.
fn has_file(entry: &FolderEntry, stored: &[&FileRecord], observer: &dyn Observer) -> Result<bool> {
    if stored
        .iter()
        .all(|record| record.size != entry.metadata.len())
    {
        return Ok(false);
    }
    let now = entry.record(&observer)?;
    Ok(stored.iter().any(|record| record.sha256 == now.sha256))
}

fn has_same_files(
    entries: &[FolderEntry],
    block: &Block,
    stored: &[&FileRecord],
    observer: &dyn Observer,
) -> Result<bool> {
    // A script that is its own program needs the bit, and `chmod` changes nothing else.
    let executables = block
        .structure
        .as_ref()
        .and_then(|structure| structure.executables.as_ref());
    let has_become_executable = |entry: &FolderEntry| {
        block.category == Category::Function
            && file_system::is_executable(&entry.metadata)
            && executables.is_some_and(|names| !names.contains(&entry.name))
    };
    if entries.iter().any(has_become_executable) {
        return Ok(false);
    }
    let empty_folders = Structure {
        executables: None,
        ..Structure::of(entries)
    };
    if structure_of(block)
        .first_difference(&empty_folders)
        .is_some()
    {
        return Ok(false);
    }
    let files: Vec<_> = entries
        .iter()
        .filter(|entry| entry.metadata.is_file())
        .collect();
    let by_name: HashMap<_, _> = stored
        .iter()
        .map(|record| (composed(&record.file), record))
        .collect();
    for entry in &files {
        let record = by_name.get(&composed(&entry.name));
        let Some(record) = record.filter(|record| record.size == entry.metadata.len()) else {
            return Ok(false);
        };
        if entry.record(&observer)?.sha256 != record.sha256 {
            return Ok(false);
        }
    }
    Ok(files.len() == stored.len())
}

fn single_script(category: Category, source: &Path) -> Option<SingleScript<'_>> {
    SingleScript::at(source).filter(|_| category == Category::Function)
}

/// The files and folders that adding it would store.
fn entries_of(category: Category, source: &Path) -> Option<Vec<FolderEntry>> {
    let mut files = Vec::new();
    if let Some(script) = single_script(category, source) {
        for (name, path) in script.files() {
            let (name, metadata) = (name.into(), path.metadata().ok()?);
            files.push(FolderEntry {
                name,
                metadata,
                path,
            });
        }
        return Some(files);
    }
    let walk = WalkDir::new(source).follow_links(true).sort_by_file_name();
    let is_stored = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_litter(entry.path());
    for entry in walk.into_iter().filter_entry(is_stored).flatten() {
        let name = folder::relative_name(entry.path(), source);
        let is_subfolder = entry.file_type().is_dir() && entry.depth() > 0;
        if (entry.file_type().is_file() || is_subfolder) && name != SYSTEM_FILE {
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
fn fingerprint(entries: &[FolderEntry]) -> Option<String> {
    let mut texts = String::new();
    for FolderEntry { name, metadata, .. } in entries {
        if metadata.is_dir() {
            texts += &format!("{name}/\0");
        } else {
            let stamp = Some(Stamp::of(metadata)).filter(Stamp::is_settled)?;
            texts += &format!("{name}\0{}\0", stamp.text);
        }
    }
    Some(digest::of_bytes(texts))
}
