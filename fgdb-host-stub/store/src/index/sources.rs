//! Where blocks were added from. Only the index knows that.

use std::path::PathBuf;

use rusqlite::params;

use crate::model::block::Block;
use crate::model::error::Result;
use crate::{Reader, Store};

/// The file or folder from which a block was added.
#[derive(PartialEq)]
pub struct BlockSource {
    /// Its absolute path.
    pub path: PathBuf,
    /// While this stays the same, so do its files.
    pub fingerprint: Option<String>,
}

impl Reader {
    /// Where the block was last added from, if that is known.
    pub fn source(&self, block: &Block) -> Result<Option<BlockSource>> {
        let sql = "SELECT path, fingerprint FROM sources WHERE block = ?";
        let mut found = self.rows(sql, [block.seq], |row| {
            Ok(BlockSource {
                path: row.get::<_, String>(0)?.into(),
                fingerprint: row.get(1)?,
            })
        })?;
        Ok(found.pop())
    }
}

impl Store {
    /// Records where the block was added from. No index is migrated for this alone.
    pub fn remember_source(&self, block: &Block, source: &BlockSource) -> Result {
        if self.has_views.get() || self.source(block)?.as_ref() == Some(source) {
            return Ok(());
        }
        let values = params![block.seq, source.path.to_string_lossy(), source.fingerprint];
        self.write(|transaction| {
            transaction.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", values)?;
            Ok(())
        })
    }
}
