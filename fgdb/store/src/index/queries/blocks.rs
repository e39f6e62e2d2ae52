//! Queries about blocks. Each look-up uses an index, so that it costs the same in a store of any
//! size.

use crate::disk::folder;
use crate::index::error::damaged;
use crate::index::rows::read_file_record;
use crate::model::block::{Block, Category, FileRecord};
use crate::model::error::Result;
use crate::{Reader, Roots};

impl Reader {
    /// The codes of the two roots, which are read once.
    pub fn roots(&self) -> Result<Roots> {
        if let Some(roots) = self.roots.get() {
            return Ok(roots.clone());
        }
        let sql = "SELECT code FROM roots WHERE name = ?";
        let roots = Roots {
            mg: self.value(sql, ["MG_ROOT"])?,
            og: self.value(sql, ["OG_ROOT"])?,
        };
        Ok(self.roots.get_or_init(|| roots).clone())
    }

    /// How many blocks there are, dropped ones too.
    pub fn block_count(&self) -> Result<u64> {
        let sql = "SELECT coalesce(max(seq), 0) FROM blocks";
        self.value(sql, [])
    }

    /// Blocks in order of registration. `seq` has no gaps, since no row is ever deleted.
    pub(crate) fn blocks(&self, offset: u64, limit: u64) -> Result<Vec<Block>> {
        let values = [offset, limit].map(|number| i64::try_from(number).unwrap_or(i64::MAX));
        self.select_blocks("WHERE b.seq > ? ORDER BY b.seq LIMIT ?", values)
    }

    /// Blocks in order of registration, each with the names that refer to it now.
    pub fn named_blocks(&self, offset: u64, limit: u64) -> Result<Vec<(Block, Vec<String>)>> {
        self.snapshot(|| {
            let mut named = Vec::new();
            for block in self.blocks(offset, limit)? {
                let names = self.current_names(&block)?;
                named.push((block, names));
            }
            Ok(named)
        })
    }

    /// The block of a code that the store is known to have.
    pub fn block(&self, code: &str) -> Result<Block> {
        self.recovering(|| {
            self.by_code(code)?
                .ok_or_else(|| damaged("a block is missing"))
        })
    }

    /// The block at that position in the order of registration. A long read calls it on a private
    /// copy.
    pub fn by_seq(&self, seq: i64) -> Result<Block> {
        let found = self.select_blocks("WHERE b.seq = ?", [seq])?.pop();
        found.ok_or_else(|| damaged("a block is missing"))
    }

    /// The block that has this full code.
    pub fn by_code(&self, code: &str) -> Result<Option<Block>> {
        Ok(self.select_blocks("WHERE b.code = ?", [code])?.pop())
    }

    /// The block that the name was last bound to, for a member in any definition of its family.
    pub fn by_name(&self, category: Category, name: &str) -> Result<Option<Block>> {
        let latest = "WHERE b.seq = (SELECT block FROM bindings INDEXED BY bindings_not_replaced
                                     WHERE category = ? AND name = ? AND replaced IS NULL
                                     ORDER BY moment DESC, seq DESC LIMIT 1)";
        Ok(self.select_blocks(latest, [category.as_str(), name])?.pop())
    }

    /// The names that refer to the block now.
    pub fn current_names(&self, block: &Block) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM bindings n
            WHERE block = (SELECT seq FROM blocks WHERE code = ?) AND NOT removed AND iif(
              definition IS NULL,
              seq = (SELECT seq FROM bindings INDEXED BY bindings_not_replaced
                     WHERE category = n.category AND name = n.name AND replaced IS NULL
                     ORDER BY moment DESC, seq DESC LIMIT 1),
              definition = (SELECT max(definition) FROM families
                            WHERE name = substr(n.name, 1, instr(n.name, '[') - 1)))
            ORDER BY seq";
        self.rows(sql, [&block.code], |row| row.get(0))
    }

    /// The block's files, system.json included, sorted by name.
    pub fn recorded_files(&self, block: &Block) -> Result<Vec<FileRecord>> {
        let sql = "SELECT file, size, sha256 FROM files
                   WHERE block = (SELECT seq FROM blocks WHERE code = ?) ORDER BY file";
        self.snapshot(|| {
            let files = self.rows(sql, [&block.code], read_file_record)?;
            // An older index may have been put in the place of the one that gave this block.
            if files.is_empty() {
                self.block(&block.code)?;
            }
            Ok(files)
        })
    }

    /// The block's files, with each name spelled as it is on the disk now.
    pub fn files(&self, block: &Block) -> Result<Vec<FileRecord>> {
        let mut files = self.recorded_files(block)?;
        folder::respell(&mut files, &block.path);
        Ok(files)
    }
}
