//! Queries. Each look-up uses an index, so that it costs the same in a store of any size.

use super::{Roots, Store};
use crate::model::block::{Block, Category, FileRecord};
use crate::model::error::Result;

impl Store {
    pub(crate) fn roots(&self) -> Result<Roots> {
        let code = |name| {
            self.index
                .query_one("SELECT code FROM roots WHERE name = ?", [name], |row| {
                    row.get(0)
                })
        };
        Ok(Roots {
            mg: code("MG_ROOT")?,
            og: code("OG_ROOT")?,
        })
    }

    pub(crate) fn block_count(&self) -> Result<u64> {
        Ok(self
            .index
            .query_one("SELECT coalesce(max(seq), 0) FROM blocks", [], |row| {
                row.get(0)
            })?)
    }

    /// In order of registration. `seq` has no gaps, since no row is ever deleted.
    pub(crate) fn blocks(&self, offset: u64, limit: u64) -> Result<Vec<Block>> {
        let clamp = |n: u64| i64::try_from(n).unwrap_or(i64::MAX);
        self.blocks_where(
            "WHERE b.seq > ? ORDER BY b.seq LIMIT ?",
            [clamp(offset), clamp(limit)],
        )
    }

    pub(crate) fn by_code(&self, code: &str) -> Result<Option<Block>> {
        Ok(self.blocks_where("WHERE b.code = ?", [code])?.pop())
    }

    pub(crate) fn by_name(&self, category: Category, name: &str) -> Result<Option<Block>> {
        let latest = "WHERE b.seq = (SELECT block FROM bindings WHERE category = ? AND name = ? ORDER BY seq DESC LIMIT 1)";
        Ok(self.blocks_where(latest, [category.as_str(), name])?.pop())
    }

    /// The names that refer to the block now.
    pub(crate) fn current_names(&self, block: &Block) -> Result<Vec<String>> {
        let sql = "SELECT name FROM bindings n WHERE block = ?
                   AND seq = (SELECT max(seq) FROM bindings WHERE category = n.category AND name = n.name)";
        self.all(sql, [block.seq], |row| row.get(0))
    }

    /// Sorted by name, system.json included.
    pub(crate) fn files(&self, block: &Block) -> Result<Vec<FileRecord>> {
        self.all(
            "SELECT file, size, sha256 FROM files WHERE block = ? ORDER BY file",
            [block.seq],
            |row| {
                Ok(FileRecord {
                    file: row.get(0)?,
                    size: row.get(1)?,
                    sha256: row.get(2)?,
                })
            },
        )
    }

    /// The folders that are named like a block, but that the index does not know.
    pub(crate) fn stray_folders(&self) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        for code in super::block_folders(&self.root)? {
            // In this order, a block that another process is committing just now is no stray.
            if !self.is_staged(&code)
                && self.by_code(&code)?.is_none()
                && self.root.join(&code).exists()
            {
                strays.push(code);
            }
        }
        strays.sort();
        Ok(strays)
    }
}
