//! Queries about dropped blocks.

use crate::Reader;
use crate::integrity::auditor::Auditor;
use crate::model::block::{Block, Category};
use crate::model::error::{Error, ErrorKind, Result};

impl Reader {
    /// Whether the block is dropped now. A `Block` that was read earlier may not know that.
    pub fn is_dropped(&self, code: &str) -> Result<bool> {
        self.value("SELECT dropped FROM blocks WHERE code = ?", [code])
    }

    /// Fails if the block is dropped, with a hint on how to restore it.
    pub fn refuse_dropped(&self, code: &str) -> Result {
        if !self.is_dropped(code)? {
            return Ok(());
        }
        let block = self.block(code)?;
        let origin = self.origin(&block)?;
        let hint = if origin.is_some_and(|origin| origin.run.request.function_code.is_some()) {
            format!("`fgdb replay {} --restore` computes it again", block.head())
        } else if block.category == Category::Function {
            "add the same content again, with `fgdb add-block -f`, and it is restored".into()
        } else {
            "add the same content again, with `fgdb add-block -d`, and it is restored".into()
        };
        Err(Error::of(ErrorKind::NotFound, format!("{block} was dropped")).with_hint(hint))
    }

    /// The dropped blocks of which something is left that `drop_blocks` would erase.
    pub fn unfinished_drops(&self) -> Result<Vec<Block>> {
        let mut unfinished = Vec::new();
        for block in self.dropped_blocks()? {
            if self.is_unfinished_drop(&block)? {
                unfinished.push(block);
            }
        }
        Ok(unfinished)
    }

    /// Whether the block is dropped, and something is left that `drop_blocks` would erase.
    pub fn is_unfinished_drop(&self, block: &Block) -> Result<bool> {
        Ok(block.dropped && Auditor::new(self, &()).first_damage(block)?.is_some())
    }

    /// The dropped blocks that have this content, newest first.
    pub fn dropped_twins(&self, new: &Block) -> Result<Vec<Block>> {
        let clauses = "WHERE b.dropped AND b.content = ? AND b.category = ? ORDER BY b.seq DESC";
        let mut found = self.select_blocks(clauses, [&new.content, new.category.as_str()])?;
        found.retain(|old| match (&old.structure, &new.structure) {
            (Some(old), Some(new)) => old.first_difference(new).is_none(),
            _ => true,
        });
        Ok(found)
    }

    fn dropped_blocks(&self) -> Result<Vec<Block>> {
        self.select_blocks("WHERE b.dropped ORDER BY +b.seq", [])
    }
}
