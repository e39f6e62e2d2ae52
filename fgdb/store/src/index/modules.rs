//! Queries about the blocks that hold the user's own modules.

use crate::Reader;
use crate::model::block::Block;
use crate::model::error::Result;

impl Reader {
    /// The blocks of modules that have this digest of content, newest first.
    pub fn modules_with(&self, content: &str) -> Result<Vec<Block>> {
        let clauses = "WHERE b.category = 'function' AND b.content = ? ORDER BY +b.seq DESC";
        let mut found = self.select_blocks(clauses, [content])?;
        found.retain(Block::is_modules);
        Ok(found)
    }

    /// The modules of the function's latest result that had any.
    pub fn latest_modules(&self, function: &Block) -> Result<Option<Block>> {
        let clauses = "WHERE b.code = (SELECT modules FROM runs
                                       WHERE function_code = ? AND modules IS NOT NULL AND status = 'ok'
                                       ORDER BY id DESC LIMIT 1)";
        Ok(self.select_blocks(clauses, [&function.code])?.pop())
    }
}
