//! Tidying drops the results that no name needs. It never wins over a name that it did not know of,
//! which another copy of the store may have given meanwhile.
//!
//! That name's event comes before the tidying or after it, and the outcome is the same: the block
//! and the tidied blocks that it was made from are not dropped.

use std::collections::HashSet;

use rusqlite::params;

use crate::index::locked::LockedIndex;
use crate::index::queries::lineage::Walk;
use crate::index::rows::to_json;
use crate::model::error::Result;

impl LockedIndex {
    pub(super) fn apply_tidy(&self, codes: &[String], timestamp: i64) -> Result<bool> {
        let codes = to_json(&codes);
        // A block that the user has dropped by itself stays dropped, whatever names it gets.
        let sql = "UPDATE blocks SET dropped = 1, tidied = 1, drop_timestamp = ?1
                   WHERE code IN (SELECT value FROM json_each(?2))
                     AND drop_timestamp < ?1 AND NOT dropped";
        if self.execute(sql, params![timestamp, codes])? == 0 {
            return Ok(false);
        }
        let with_descendants = "WHERE b.seq IN (
            WITH RECURSIVE made (seq) AS (
              SELECT seq FROM blocks WHERE code IN (SELECT value FROM json_each(?)) UNION
              SELECT r.result FROM made JOIN inputs i ON i.block = made.seq
              JOIN runs r ON r.id = i.run WHERE +r.status = 'ok')
            SELECT seq FROM made)";
        let in_conflict: HashSet<_> = self.blocks_in_conflict()?.into_iter().collect();
        let mut named = Vec::new();
        for block in self.select_blocks(with_descendants, [&codes])? {
            if in_conflict.contains(&block.code) || !self.current_names(&block)?.is_empty() {
                named.push(block);
            }
        }
        for record in Walk::new(self, named) {
            self.keep_despite_tidying(vec![record?.block.seq])?;
        }
        Ok(true)
    }

    /// Takes back the tidying of the blocks that have these `seq`s, and of what they were made from.
    pub(super) fn keep_despite_tidying(&self, mut needed: Vec<i64>) -> Result {
        let keep = "UPDATE blocks SET dropped = 0 WHERE seq = ? AND dropped AND tidied";
        let inputs = "SELECT i.block FROM runs r JOIN inputs i ON i.run = r.id
                      WHERE r.result = ? AND r.status = 'ok'";
        while let Some(seq) = needed.pop() {
            if self.execute(keep, [seq])? > 0 {
                needed.extend(self.column::<i64>(inputs, [seq])?);
            }
        }
        Ok(())
    }
}
