//! Takes files out of the store: copies of a block or a part of it, or one file to read.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use fgdb_store::files::{composed, copy_out, digest, existing_real_path, structure_of};
use fgdb_store::places::guard_output;
use fgdb_store::records::{Block, FileRecord};
use fgdb_store::{Auditor, Error, Reader, Result, WithPath};

use crate::observer::Observer;
use crate::views::choice;

/// `files` are the block's content, and `part` is empty for all of it. Returns the new files.
pub(crate) fn get(
    store: &Reader,
    block: &Block,
    files: &[FileRecord],
    part: &str,
    target: &Path,
    observer: &dyn Observer,
) -> Result<Vec<PathBuf>> {
    let mut wanted = Vec::new();
    for record in files {
        if let Some(target) = place_below(target, part, &record.file) {
            wanted.push(copy_out::FileCopy {
                record,
                target,
                replaces: false,
            });
        }
    }
    if wanted.is_empty() {
        let record = choice::named_file(block, files, part)?;
        let mut target = target.to_owned();
        if target.is_dir() || target.to_string_lossy().ends_with(path::is_separator) {
            target.extend(record.file.rsplit('/').next());
        }
        wanted.push(copy_out::FileCopy {
            record,
            target,
            replaces: false,
        });
    }
    let mut empty_folders = Vec::new();
    for name in &structure_of(block).empty_folders {
        empty_folders.extend(place_below(target, part, name));
    }
    // The block's own names can lead into a store too, if `target` is that or holds it.
    for path in wanted.iter().map(|one| &one.target).chain(&empty_folders) {
        guard_output(path)?;
    }
    for copy in &mut wanted {
        copy.replaces = is_unedited_copy(store, block, &copy.target, observer)?;
    }
    copy_out::copy_files(&block.path, &wanted, &observer)?;
    for folder in &empty_folders {
        fs::create_dir_all(folder).with_path("create", folder)?;
    }
    Ok(wanted.into_iter().map(|wanted| wanted.target).collect())
}

/// Whether the store has the bytes of the file at `path` in some version of the block, so that
/// replacing it loses nothing.
fn is_unedited_copy(
    store: &Reader,
    block: &Block,
    path: &Path,
    observer: &dyn Observer,
) -> Result<bool> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(false);
    }
    for version in store.versions_with(block, &digest::of_whole_file(path)?)? {
        if Auditor::new(store, &observer).is_intact(&version)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Where a path of the block goes, if it is within the folder `part`.
fn place_below(target: &Path, part: &str, name: &str) -> Option<PathBuf> {
    let mut parts = name.split('/');
    for wanted in part.split_terminator('/') {
        parts
            .next()
            .filter(|own| composed(own) == composed(wanted))?;
    }
    let below: PathBuf = parts.collect();
    (below != Path::new("")).then(|| target.join(below))
}

/// A link in a stored folder is damage, and could lead anywhere.
pub(crate) fn open_plain_file(block: &Block, file: &FileRecord) -> Result<File> {
    let path = block.path.join(&file.file);
    let real = existing_real_path(&path).with_path("read", &path)?;
    let store = block.path.parent().unwrap_or(&block.path);
    let store = existing_real_path(store).with_path("read", store)?;
    if real != store.join(&block.code).join(&file.file) || !real.is_file() {
        let message = format!("{} of {block} is no longer a plain file", file.file);
        return Err(Error::new(message).with_hint("`fgdb verify` lists all damage"));
    }
    File::open(&real).with_path("read", &path)
}
