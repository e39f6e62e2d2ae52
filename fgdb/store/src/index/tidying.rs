//! Tidying drops the results that no name needs. It never wins over a name that it did not know of,
//! which another copy of the store may have given meanwhile.
//!
//! That name's event comes before the tidying or after it, and the outcome is the same: the block
//! and the tidied blocks that it was made from are not dropped.

use std::collections::HashSet;

use rusqlite::params;

use crate::index::apply::to_json;
use crate::journal::event::Event;
use crate::model::block::Block;
use crate::model::error::Result;
use crate::{Reader, Transaction};

impl Transaction<'_> {
    pub(super) fn apply_tidy(&self, codes: &[String], moment: i64) -> Result<bool> {
        let codes = to_json(&codes);
        // A block that the user has dropped by itself stays dropped, whatever names it gets.
        let sql = "UPDATE blocks SET dropped = 1, tidied = 1, drop_moment = ?1
                   WHERE code IN (SELECT value FROM json_each(?2))
                     AND drop_moment < ?1 AND NOT dropped";
        if self.execute(sql, params![moment, codes])? == 0 {
            return Ok(false);
        }
        let with_descendants = "WHERE b.seq IN (
            WITH RECURSIVE made (seq) AS (
              SELECT seq FROM blocks WHERE code IN (SELECT value FROM json_each(?)) UNION
              SELECT r.result FROM made JOIN inputs i ON i.block = made.seq
              JOIN runs r ON r.id = i.run WHERE +r.status = 'ok')
            SELECT seq FROM made)";
        let in_conflict: HashSet<_> = self.blocks_in_conflict()?.into_iter().collect();
        let mut needed = HashSet::new();
        // The newest come first, so that each lineage is walked once.
        let clauses = format!("{with_descendants} ORDER BY b.seq DESC");
        for block in self.select_blocks(&clauses, [&codes])? {
            if !needed.contains(&block.seq)
                && (in_conflict.contains(&block.code) || !self.current_names(&block)?.is_empty())
            {
                needed.extend(self.lineage_seqs(&block)?);
            }
        }
        self.overrule_tidying(needed.into_iter().collect())?;
        Ok(true)
    }

    /// Takes back the tidying of the blocks that have these `seq`s, and of what they were made from.
    pub(super) fn overrule_tidying(&self, mut needed: Vec<i64>) -> Result {
        let keep = "UPDATE blocks SET dropped = 0 WHERE seq = ? AND dropped AND tidied";
        let inputs = "SELECT i.block FROM runs r JOIN inputs i ON i.run = r.id
                      WHERE r.result = ? AND r.status = 'ok'";
        while let Some(seq) = needed.pop() {
            if self.execute(keep, [seq])? > 0 {
                needed.extend(self.rows(inputs, [seq], |row| row.get::<_, i64>(0))?);
            }
        }
        Ok(())
    }

    /// Keeps a block dropped although it is about to be named or read, as by an import. This writer
    /// knows of its tidying, so there is nothing to overrule.
    pub(crate) fn confirm_tidying(&self, code: &str) -> Result {
        let sql = "SELECT 1 FROM blocks WHERE code = ? AND dropped AND tidied";
        if self.has_row(sql, [code])? {
            self.record(&Event::Drop {
                block: code.into(),
                moment: self.next_moment(),
            })?;
        }
        Ok(())
    }
}

impl Reader {
    /// Whether one copy of the store has tidied the block away, while another needed it. Git or a
    /// sync client may have removed its files here too.
    pub fn is_kept_despite_tidying(&self, block: &Block) -> Result<bool> {
        let sql = "SELECT 1 FROM blocks WHERE code = ? AND tidied AND NOT dropped";
        self.has_row(sql, [&block.code])
    }
}
