//! All that is known of the formats of earlier releases.
//!
//! | Format | Differs in |
//! |---|---|
//! | 1, 2 | It has no journal, so its index has facts of its own. `old_index` turns them into events. |
//! | 3 | It has another .gitattributes, and its `kept-HEAD` folders lie beside the blocks. |

pub(crate) mod leftovers;
pub(crate) mod old_index;
mod old_rows;

use std::path::Path;

use crate::folders::found::{FoundBlock, block_folders};
use crate::journal;
use crate::layout::{INDEX_FILE, PICKLE_FILE};
use crate::model::error::{Error, ErrorKind, Result};

/// Whether the folder has a journal, or an index, which in format 1 or 2 is all that a store has.
pub(crate) fn has_records(root: &Path) -> bool {
    let index = root.join(INDEX_FILE).metadata();
    index.is_ok_and(|index| index.len() > 0) || journal::has_entries(root)
}

/// Fails if the folder has blocks or a pickle, and no journal, since an empty store would hide them.
pub(crate) fn refuse_lost_records(root: &Path) -> Result {
    if journal::has_entries(root) {
        return Ok(());
    }
    refuse_own_blocks(root)?;
    if root.join(PICKLE_FILE).exists() {
        let message = format!("{} is a store of the Python FGDB", root.display());
        let hint = "adopt it with `fgdb import`, which changes none of its files; \
                    `fgdb repair` does the same if it was adopted before";
        // An index with no records beside the pickle is what a killed import leaves.
        let kind = if has_records(root) {
            ErrorKind::IndexDamaged
        } else {
            ErrorKind::Other
        };
        return Err(Error::of(kind, message).with_hint(hint));
    }
    Ok(())
}

/// Fails if the folder has no journal, but block folders that no pickle could account for.
pub(crate) fn refuse_own_blocks(root: &Path) -> Result {
    let has_pickle = root.join(PICKLE_FILE).exists();
    let is_ours =
        |code: &String| !has_pickle || !matches!(FoundBlock::read(&root.join(code)), Ok(None));
    let has_blocks = block_folders(root).is_ok_and(|codes| codes.iter().any(is_ours));
    // Another process may have made the journal and a block meanwhile, so this asks last.
    if !has_blocks || journal::has_entries(root) {
        return Ok(());
    }
    let message = format!(
        "{} holds block folders but no journal, and an older fgdb's index {INDEX_FILE} is gone or \
         damaged",
        root.display()
    );
    let hint = "if the store is being copied, wait for that; else `fgdb repair` records the blocks \
                again from their folders";
    Err(Error::of(ErrorKind::IndexDamaged, message).with_hint(hint))
}
