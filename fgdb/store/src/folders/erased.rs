//! The mark of a block that a drop has erased on a full disk, with no room to record that. Without
//! the mark, its files might only be late.

use std::fs::File;

use crate::model::block::Block;
use crate::model::error::{Result, WithPath};

const ERASED_MARK: &str = ".fgdb-erased";

/// An empty file needs only the room that the erased ones had in the folder.
pub(crate) fn mark_as_erased(block: &Block) -> Result {
    File::create(block.path.join(ERASED_MARK)).with_path("write in", &block.path)?;
    Ok(())
}

/// Whether a drop has erased the block's files, and is still to be recorded.
pub fn is_erased_unrecorded(block: &Block) -> bool {
    block.path.join(ERASED_MARK).exists()
}
