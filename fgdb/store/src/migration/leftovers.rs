//! The files and folders that only earlier releases have written.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::disk::folder;
use crate::folders::git::{ATTRIBUTES_FILE, blocks_pattern, replace_attributes};
use crate::layout::{FAILED, INDEX_FILE, JOURNAL};
use crate::migration::old_index::FORMATS_WITHOUT_JOURNAL;
use crate::model::error::Result;
use crate::recording::transaction::Transaction;
use crate::staging::kept::lasting_folders_in;
use crate::staging::stage::Stage;

/// Format 2 has an empty file here for each block whose drop is finished.
const DROP_MARKERS: &str = ".fgdb-dropped";

pub(crate) fn has_drop_marker(root: &Path, code: &str) -> bool {
    root.join(DROP_MARKERS).join(code).exists()
}

/// Records the drops of which only such a marker tells.
pub(crate) fn record_marked_drops(transaction: &Transaction) -> Result {
    for code in folder::names(&transaction.root.join(DROP_MARKERS)) {
        if let Some(block) = transaction.by_code(&code)? {
            transaction.record_earlier_drop(&block)?;
        }
    }
    Ok(())
}

/// The `kept-HEAD` folders, also those that lie beside the blocks, as up to format 3.
pub(crate) fn all_lasting_folders(root: &Path) -> Vec<PathBuf> {
    [
        lasting_folders_in(root),
        lasting_folders_in(&root.join(FAILED)),
    ]
    .concat()
}

/// The indexes of format 1 or 2 that a repair has set aside, or that a sync client has copied. They
/// have what runs printed.
pub(crate) fn old_index_copies(root: &Path) -> Vec<PathBuf> {
    let mut names = folder::names(root);
    names.retain(|name| name.starts_with("fgdb") && name.contains(".sqlite") && name != INDEX_FILE);
    let paths = names.iter().map(|name| root.join(name));
    paths.filter(|path| is_old_index(path)).collect()
}

/// It reads SQLite's header itself, since the rest of the file may be damaged.
fn is_old_index(path: &Path) -> bool {
    // The header has `user_version` in its bytes 60 to 63.
    let mut header = [0; 64];
    let is_read = File::open(path).is_ok_and(|mut file| file.read_exact(&mut header).is_ok());
    let version = i32::from_be_bytes(*header.last_chunk().expect("it is long enough"));
    is_read && FORMATS_WITHOUT_JOURNAL.contains(&version)
}

/// Replaces the .gitattributes of format 3, unless the user has edited it.
pub(crate) fn update_attributes(root: &Path) -> Result {
    let of_format_3 = format!(
        "# Stored files are checked by their hashes, so git must not change their line ends.\n\
         {} -text\n\
         /{JOURNAL}/** -text\n",
        blocks_pattern()
    );
    let present = fs::read_to_string(root.join(ATTRIBUTES_FILE)).unwrap_or_default();
    // Git may have changed this file's own line ends.
    if !present.lines().eq(of_format_3.lines()) {
        return Ok(());
    }
    replace_attributes(root, &Stage::new(root, "git")?.folder)
}
