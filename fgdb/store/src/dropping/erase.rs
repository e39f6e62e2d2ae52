//! Removes the bytes of dropped blocks, wherever a store has them.

use std::fs;
use std::path::Path;

use crate::disk::retrying;
use crate::folders::locate::project_folder;
use crate::migration::leftovers::{all_lasting_folders, old_index_copies};
use crate::model::block::{Block, SYSTEM_FILE};
use crate::model::error::{Result, WithPath};
use crate::model::observer::StoreObserver;
use crate::staging::kept;

/// The page that `fgdb graph` writes in the current folder, which is often the store's or the
/// project's.
const PAGE_FILE: &str = "fgdb_visualization.html";

/// Empties each block's folder but for system.json, and removes what the failed steps that read
/// the blocks had written. This needs no free space.
pub(crate) fn files(root: &Path, blocks: &[Block]) -> Result {
    kept::erase_readers_of(root, blocks)?;
    for Block { path: block, .. } in blocks.iter().filter(|block| block.path.is_dir()) {
        for entry in fs::read_dir(block).with_path("read", block)? {
            let path = entry.with_path("read", block)?.path();
            if path.is_dir() {
                retrying::remove_folder(&path).with_path("remove", &path)?;
            } else if path != block.join(SYSTEM_FILE) {
                retrying::remove_file(&path).with_path("remove", &path)?;
            }
        }
    }
    Ok(())
}

/// Warns of the kept folders and old indexes, and removes the usual page if it shows one of the
/// blocks.
pub(crate) fn other_copies(root: &Path, blocks: &[Block], observer: &dyn StoreObserver) {
    for path in [all_lasting_folders(root), old_index_copies(root)].concat() {
        observer.warning(&format!(
            "{} is yours to remove, and may have bytes of a dropped block",
            path.display()
        ));
    }
    let page = project_folder(root).join(PAGE_FILE);
    let text = fs::read_to_string(&page).unwrap_or_default();
    if blocks.iter().any(|block| text.contains(&block.code)) {
        observer.warning(&match retrying::remove_file(&page) {
            Ok(()) => format!(
                "{PAGE_FILE} showed a dropped block, and was removed; `fgdb graph` makes it again"
            ),
            Err(error) => {
                format!("{PAGE_FILE} shows a dropped block, and cannot be removed: {error}")
            }
        });
    }
}
