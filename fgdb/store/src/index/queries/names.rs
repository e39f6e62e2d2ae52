//! Queries about names, and the blocks that they mean or have meant.

use crate::index::reader::Reader;
use crate::model::block::{Block, Category};
use crate::model::error::Result;

impl Reader {
    /// The block that the name was last bound to, for a member in any definition of its family.
    pub fn by_name(&self, category: Category, name: &str) -> Result<Option<Block>> {
        let latest = "WHERE b.seq = (SELECT block FROM bindings INDEXED BY bindings_not_replaced
                                     WHERE category = ? AND name = ? AND replaced IS NULL
                                     ORDER BY timestamp DESC, seq DESC LIMIT 1)";
        Ok(self.select_blocks(latest, [category.as_str(), name])?.pop())
    }

    /// The names that refer to the block now.
    pub fn current_names(&self, block: &Block) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM bindings n
            WHERE block = (SELECT seq FROM blocks WHERE code = ?) AND NOT removed AND iif(
              definition IS NULL,
              seq = (SELECT seq FROM bindings INDEXED BY bindings_not_replaced
                     WHERE category = n.category AND name = n.name AND replaced IS NULL
                     ORDER BY timestamp DESC, seq DESC LIMIT 1),
              definition = (SELECT max(definition) FROM families
                            WHERE name = substr(n.name, 1, instr(n.name, '[') - 1)))
            ORDER BY seq";
        self.column(sql, [&block.code])
    }

    /// The blocks that have shared a name with this one, and have a file of that hash.
    pub fn versions_with(&self, block: &Block, sha256: &str) -> Result<Vec<Block>> {
        let clauses = "WHERE b.seq IN (
            SELECT other.block FROM bindings own
            JOIN bindings other ON other.category = own.category AND other.name = own.name
            JOIN files f ON f.block = other.block AND f.sha256 = ?2
            WHERE own.block = (SELECT seq FROM blocks WHERE code = ?1))";
        self.select_blocks(clauses, [&block.code, sha256])
    }

    /// Every name that has ever meant that block.
    pub fn all_names(&self, block: &Block) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM bindings WHERE block = (SELECT seq FROM blocks WHERE code = ?)";
        self.column(sql, [&block.code])
    }

    /// The codes of the blocks that a name has meant. They are in the order in which they were
    /// replaced, the last first, so the other side of a conflict comes before any older version.
    pub fn versions_of(&self, category: Category, name: &str) -> Result<Vec<String>> {
        let sql = "SELECT b.code FROM bindings n JOIN blocks b ON b.seq = n.block
                   WHERE n.category = ? AND n.name = ?
                   ORDER BY n.replaced DESC NULLS FIRST, n.timestamp DESC, n.seq DESC";
        self.column(sql, [category.as_str(), name])
    }

    /// The names of data that have meant more than one block.
    pub fn names_with_versions(&self) -> Result<Vec<String>> {
        let sql = "SELECT name FROM bindings WHERE category = 'data'
                   GROUP BY name HAVING count(DISTINCT block) > 1";
        self.column(sql, [])
    }

    /// The timestamp at which the block first got a name, or 0 if it never did.
    pub(crate) fn first_named(&self, block: &Block) -> Result<i64> {
        let sql = "SELECT coalesce(min(timestamp), 0) FROM bindings
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?)";
        self.value(sql, [&block.code])
    }

    /// The names that mean a block now, without those of members.
    pub(crate) fn single_names(&self, category: Category) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM bindings
                   WHERE category = ? AND replaced IS NULL AND name NOT LIKE '%]'";
        self.column(sql, [category.as_str()])
    }
}
