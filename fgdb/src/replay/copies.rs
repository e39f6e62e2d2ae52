//! The copies that a replay leaves for the user, to compare with the store's.

use std::fs;
use std::path::{Path, PathBuf};

use fgdb_store::files::{Contents, copy_out};
use fgdb_store::records::{Block, content_files};
use fgdb_store::syntax::name;
use fgdb_store::{Result, WithPath};

use crate::observer::Observer;

/// A folder's name has this many characters of the block's.
const NAME_CHARS: usize = 50;

pub(super) fn require_unused(output: &Path) -> Result {
    let is_empty = fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none());
    if is_empty {
        return Ok(());
    }
    copy_out::refuse_existing(output)
}

/// Copies the recomputed folder `from` to `output/NAME-HEAD`, and returns that path.
pub(super) fn write(
    block: &Block,
    from: &Path,
    contents: &Contents,
    output: &Path,
    observer: &dyn Observer,
) -> Result<PathBuf> {
    let name = name::for_file(&block.name);
    let folder = output.join(format!("{name:.NAME_CHARS$}-{}", block.head()));
    let mut wanted = Vec::new();
    for record in content_files(&contents.files) {
        let target = folder.join(&record.file);
        wanted.push(copy_out::FileCopy {
            record,
            target,
            replaces: false,
        });
    }
    copy_out::copy_files(from, &wanted, &observer)?;
    for name in &contents.structure.empty_folders {
        fs::create_dir_all(folder.join(name)).with_path("write in", &folder)?;
    }
    Ok(folder)
}
